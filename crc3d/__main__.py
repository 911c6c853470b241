from crc3d.cli import main

main()
