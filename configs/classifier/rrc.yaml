_target_: crc3d.RRC
lam: 0.001
tol: 0.05
max_iter: 30
tau: 0.8
