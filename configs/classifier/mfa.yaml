_target_: crc3d.MFA
dimensions: null
energy: 1.0
neighbours: 5
pairs: 20
ridge: 1.0
