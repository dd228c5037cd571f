# What 005010 changes in the segments of x12-004010.
definitions: x12-004010
elements:
  contact: {length: 1/256}
  reference: {length: 1/50}
segments:
  IT1: {elements: {2: {length: 1/15}}}
  N4: {elements: {7: ID 1/3 Region}, rules: E0207 C0704}
