_target_: crc3d.SVM
C: 1.0
