# Institutional claim (837I)
standard: x12
type: 837
version: 005010X223
numbered_levels: true
definitions: x12-005010-health
segments:
  CLM: {elements: {5: {components: {2: {codes: A}}}, 6: yes-or-no}}
  CL1: {name: Admission, elements: [ID 1 Kind of admission, ID 1 Where from, M ID 1/2 Patient's status]}
  SV2:
    name: Service
    elements:
      1: M AN 1/48 Revenue code
      2: {use: procedure, components: {1: {codes: HC HP ER IV WK}}}
      3: M amount Charge
      4: {name: Unit, usage: M, codes: UN DA}
      5: M quantity
      7: amount Not covered
structure:
  - BHT M
  - {loop: 1000A, name: Submitter, qualifier: 41, usage: M, elements: &identified {8: M, 9: M}, structure: [NM1, PER M 2]}
  - {loop: 1000B, name: Receiver, qualifier: 40, usage: M, elements: *identified, structure: [NM1]}
  - loop: 2000A
    name: Billing provider
    level: 20
    usage: M
    repeat: many
    structure:
      - HL
      - PRV
      - CUR
      - loop: 2010AA
        name: Billing provider's name
        qualifier: 85
        usage: M
        structure: [NM1, N3 M, N4 M, {segment: REF, name: Tax id, qualifier: EI, usage: M}, PER 2]
      - {loop: 2010AB, name: Pay-to address, qualifier: 87, elements: &unnamed {3: O}, structure: [NM1, N3 M, N4 M]}
      - {loop: 2010AC, name: Pay-to plan, qualifier: PE, elements: *identified, structure: [NM1, N3 M, N4 M, REF M 2]}
      - loop: 2000B
        name: Subscriber
        level: 22
        usage: M
        repeat: many
        elements: &under_another {2: M}
        structure:
          - HL
          - SBR M
          - {loop: 2010BA, name: Subscriber's name, qualifier: IL, usage: M, structure: [NM1, N3, N4, DMG, REF 2]}
          - {loop: 2010BB, name: Payer, qualifier: PR, usage: M, elements: *identified, structure: [NM1, N3, N4, REF 4]}
          - &claim
            loop: 2300
            name: Claim
            repeat: 100
            structure:
              - CLM
              - {segment: DTP, name: Period of the statement, qualifier: 434, usage: M}
              - {segment: DTP, qualifier: 096 435 050, repeat: 3}
              - CL1 M
              - PWK 10
              - CN1
              - AMT
              - REF many
              - K3 10
              - NTE 11
              - CRC
              - {segment: HI, name: Principal diagnosis, qualifier: ABK BK, usage: M}
              - HI many
              - HCP
              - {loop: 2310A, name: Attending provider, qualifier: 71, structure: [NM1, PRV, REF 4]}
              - {loop: 2310B, name: Operating physician, qualifier: 72, structure: [NM1, REF 4]}
              - {loop: 2310C, name: Other operating physician, qualifier: ZZ, structure: [NM1, REF 4]}
              - {loop: 2310D, name: Rendering provider, qualifier: 82, structure: [NM1, REF 4]}
              - {loop: 2310E, name: Facility, qualifier: 77, structure: [NM1, N3 M, N4 M, REF 3]}
              - {loop: 2310F, name: Referring provider, qualifier: DN, structure: [NM1, REF 3]}
              - loop: 2320
                name: Other insurance
                elements: {2: M}
                repeat: 10
                structure:
                  - SBR
                  - CAS 5
                  - AMT*D
                  - AMT*A8
                  - AMT*EAF
                  - OI M
                  - MIA
                  - MOA
                  - {loop: 2330A, name: Other subscriber, qualifier: IL, usage: M, elements: *identified, structure: [NM1, N3, N4, REF 2]}
                  - {loop: 2330B, name: Other payer, qualifier: PR, usage: M, elements: *identified, structure: [NM1, N3, N4, DTP, REF many]}
                  - {loop: 2330, name: Provider as the other payer knows it, qualifier: 71 72 ZZ 77 82 DN 85, repeat: 7,
                     elements: *unnamed, structure: [NM1, REF M 4]}
              - loop: 2400
                name: Service line
                usage: M
                repeat: 999
                structure:
                  - LX
                  - SV2 M
                  - PWK 10
                  - DTP*472
                  - REF 3
                  - AMT 2
                  - NTE
                  - HCP
                  - {loop: 2410, name: Drug, structure: [LIN, CTP M, REF]}
                  - {loop: 2420, name: Provider for this line, qualifier: 72 ZZ 82 DN, repeat: 4, structure: [NM1, REF 20]}
                  - {loop: 2430, name: Another payer's decision, repeat: 15, structure: [SVD, CAS 5, DTP M, AMT]}
          - loop: 2000C
            name: Patient
            level: 23
            repeat: many
            elements: *under_another
            structure:
              - HL
              - {segment: PAT, usage: M, elements: {1: M}}
              - {loop: 2010CA, name: Patient's name, qualifier: QC, usage: M, structure: [NM1, N3 M, N4 M, DMG M, REF 2]}
              - {<<: *claim, usage: M}
