# Professional claim (837P)
standard: x12
type: 837
version: 005010X222
numbered_levels: true
definitions: x12-005010-health
segments:
  CLM:
    elements:
      5: {components: {2: {codes: B}}}
      6: M yes-or-no Provider's signature on file
      10: ID 1 Who signed for the patient
      11: {name: Accident or employment, components: {1: M ID 2/3, 2: ID 2/3, 4: ID 2 State, 5: ID 2/3 Country}}
      12: ID 2/3 Special program
  SVD: {elements: {3: M}}
  SV1:
    name: Service
    elements:
      1: {use: procedure, usage: M, components: {1: {codes: HC ER IV WK}}}
      2: M amount Charge
      3: {name: Unit, usage: M, codes: UN MJ}
      4: M quantity
      5: AN 1/2 Place of service
      7: {name: Which diagnoses, usage: M, components: [M N0 1/2 Diagnosis pointer, N0 1/2, N0 1/2, N0 1/2]}
      9: ID 1 Emergency
      11: ID 1 Screening
      12: ID 1 Family planning
      15: ID 1 Exempt from co-pay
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
        structure: [NM1, N3 M, N4 M, {segment: REF, name: Tax id, qualifier: EI SY, usage: M}, REF 2, PER 2]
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
          - PAT
          - {loop: 2010BA, name: Subscriber's name, qualifier: IL, usage: M, structure: [NM1, N3, N4, DMG, REF 2, PER]}
          - {loop: 2010BB, name: Payer, qualifier: PR, usage: M, elements: *identified, structure: [NM1, N3, N4, REF 5]}
          - &claim
            loop: 2300
            name: Claim
            repeat: 100
            structure:
              - CLM
              - DTP many
              - PWK 10
              - CN1
              - AMT
              - REF many
              - K3 10
              - NTE
              - CR1
              - CR2
              - CRC many
              - {segment: HI, name: Diagnoses, qualifier: ABK BK, usage: M}
              - {segment: HI, qualifier: BP BG, repeat: 3}
              - HCP
              - {loop: 2310A, name: Referring provider, qualifier: DN P3, repeat: 2, structure: [NM1, REF 3]}
              - {loop: 2310B, name: Rendering provider, qualifier: 82, structure: [NM1, PRV, REF 4]}
              - {loop: 2310C, name: Facility, qualifier: 77, structure: [NM1, N3 M, N4 M, REF 3, PER]}
              - {loop: 2310D, name: Supervising provider, qualifier: DQ, structure: [NM1, REF 4]}
              - {loop: 2310E, name: Ambulance from, qualifier: PW, elements: *unnamed, structure: [NM1, N3 M, N4 M]}
              - {loop: 2310F, name: Ambulance to, qualifier: 45, elements: *unnamed, structure: [NM1, N3 M, N4 M]}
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
                  - MOA
                  - {loop: 2330A, name: Other subscriber, qualifier: IL, usage: M, elements: *identified, structure: [NM1, N3, N4, REF]}
                  - {loop: 2330B, name: Other payer, qualifier: PR, usage: M, elements: *identified, structure: [NM1, N3, N4, DTP, REF many]}
                  - {loop: 2330, name: Provider as the other payer knows it, qualifier: DN P3 82 77 DQ 85, repeat: 6,
                     elements: *unnamed, structure: [NM1, REF M 3]}
              - loop: 2400
                name: Service line
                usage: M
                repeat: 50
                structure:
                  - LX
                  - SV1 M
                  - SV5
                  - PWK 11
                  - CR1
                  - CR3
                  - CRC 5
                  - {segment: DTP, name: Date of service, qualifier: 472, usage: M}
                  - {segment: DTP, qualifier: 471 607 463 461 304 738 739 011 455 454, repeat: many}
                  - QTY 2
                  - MEA 5
                  - CN1
                  - REF many
                  - AMT 2
                  - K3 10
                  - NTE 2
                  - PS1
                  - HCP
                  - {loop: 2410, name: Drug, structure: [LIN, CTP M, REF]}
                  - {loop: 2420, name: Provider or place for this line, qualifier: 82 QB 77 DQ DK DN P3 PW 45, repeat: 9,
                     elements: *unnamed, structure: [NM1, PRV, N3, N4, REF 20, PER]}
                  - {loop: 2430, name: Another payer's decision, repeat: 15, structure: [SVD, CAS 5, DTP M, AMT]}
                  - {loop: 2440, name: Form, repeat: many, structure: [LQ, FRM M 99]}
          - loop: 2000C
            name: Patient
            level: 23
            repeat: many
            elements: *under_another
            structure:
              - HL
              - {segment: PAT, usage: M, elements: {1: M}}
              - {loop: 2010CA, name: Patient's name, qualifier: QC, usage: M, structure: [NM1, N3 M, N4 M, DMG M, REF 2, PER]}
              - {<<: *claim, usage: M}
