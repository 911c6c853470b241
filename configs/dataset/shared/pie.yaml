# What all the PIE subsets have in common: where the copy is, and how its files are named.
stored_as: [pie, CMU-PIE, CMU_PIE]
access: >-
  Carnegie Mellon University supplies PIE on request: apply at
  https://www.ri.cmu.edu/project/pie-database/.
layouts:
  # Flashes 02 to 22 are lights 1 to 21; the other frames have no flash.
  - name: official
    pattern: '(?P<subject>\d{5})/illum/(?P<camera>\d\d)_(?P<flash>0[2-9]|1\d|2[0-2])'
    spell: {camera: "c{camera}"}
    derive:
      - {name: light, source: flash, offset: -1}
  # These files do not name the lights, so a person's images are numbered as they come.
  - name: PoseNN .mat
    pattern: 'Pose(?P<camera>\d\d)_64x64'
    spell: {camera: "c{camera}"}
    derive:
      - {name: light, source: shot}
    mat: {shape: [64, 64], order: F}
