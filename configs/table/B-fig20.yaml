title: Fig. B20. Time to fit and classify ORL, first four images a person
data: [ORL theta=4 split=first]
methods: [crc, lrc, esrc, tptsr, two-step-lsrc, slc-adl, pca, clda, h-crc]
columns: milliseconds
figure: bars
note: Frontal views and histograms are made beforehand. The paper reports 5,210 ms for H-CRC.
