_target_: crc3d.SODSP
dimensions: null
energy: 1.0
neighbours: null
kappa: 2.0
