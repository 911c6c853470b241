# @package _global_
method: {name: crc, label: CRC}
