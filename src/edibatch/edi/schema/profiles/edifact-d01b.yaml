# What D01B changes in the segments of edifact-d96a.
definitions: edifact-d96a
elements:
  code-list: an..17
  document: {name: Document number, components: [words Document number, an..9 Version, an..6 Revision]}
  line: an..6
  region: {name: Region, components: [an..9 Region, code-list, agency, an..70 Name]}
  text: an..512
  trait: {name: Trait, components: [code Trait, code-list, agency]}
segments:
  BGM: {elements: {2: document}}
  RFF: {elements: {1: {components: {2: an..70}}}}
  FTX: {elements: {3: {components: {1: an..17}}}}
  NAD: {elements: {7: region, 8: an..17}}
  LOC: {elements: {2: {components: {4: an..256}}}}
  COM: {elements: {1: {repeat: 3}}}
  IMD: {elements: {2: trait, 3: {components: {4: an..256, 5: an..256}}}}
  QTY: {elements: {1: {components: {2: an..35}}}}
  MEA: {elements: {3: {components: {2: an..18}}}}
  MOA: {elements: {1: {components: {2: n..35}}}}
  CPS: {elements: [an..35, an..35]}
