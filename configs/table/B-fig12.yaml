title: Fig. B12. The four stages of H-CRC
data: [FRGC theta=10 split=first, LFW theta=4 split=first]
methods: [stage1, stage2, stage3, stage4]
columns: {Accuracy: ""}
figure: bars
