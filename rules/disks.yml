version: 1
rules:
  - id: mkfs
    programs: [mkfs, mkfs.*, mke2fs, mkswap, mkdosfs, mkntfs, newfs, newfs_apfs, newfs_hfs, newfs_msdos, newfs_exfat, blkdiscard, pvcreate]
    when:
      - '*'
    kind: device
    certain: true
    reason:
      zh: 会格式化或擦除磁盘、分区，其中的数据全部丢失
      en: it formats or erases a disk or a partition, and all the data on it is lost
    safer:
      zh: 先用 lsblk -f 确认设备，并备份其中的数据
      en: Check the device with lsblk -f, and back up its data first
    match:
      - mkfs.ext4 /dev/sdb1
      - mkfs -t xfs /dev/sdb
      - blkdiscard /dev/nvme0n1
    notMatch:
      - mkfs.ext4 -V
      - mkfs.ext4 --help

  - id: fdisk
    programs: [fdisk, sfdisk, cfdisk, gdisk]
    when:
      - '*'
    unless:
      - '-l|--list|-d|--dump|-J|--json|-s|-n|--no-act|-V|--verify|-F|--list-free|-x'
    kind: device
    certain:
      - '--delete'
    reason:
      zh: 会修改分区表，分区中的数据可能丢失
      en: it changes the partition table, and the data in the partitions may be lost
    safer:
      zh: 先用 fdisk -l 确认设备，并备份其中的数据
      en: Check the device with fdisk -l, and back up its data first
    match:
      - fdisk /dev/sda
      - sfdisk --delete /dev/sda 1
    notMatch:
      - fdisk -l /dev/sda
      - sfdisk -d /dev/sda

  - id: sgdisk
    programs: [sgdisk]
    when:
      - '-Z|-z|-o|-d|--zap|--zap-all|--clear|--delete|--load-backup'
    unless:
      - '-P|--pretend'
    kind: device
    certain: true
    reason:
      zh: 会修改分区表，分区中的数据可能丢失
      en: it changes the partition table, and the data in the partitions may be lost
    safer:
      zh: 先用 sgdisk -p 确认设备，并备份其中的数据
      en: Check the device with sgdisk -p, and back up its data first
    match:
      - sgdisk --zap-all /dev/sda
    notMatch:
      - sgdisk -p /dev/sda

  - id: parted
    programs: [parted]
    when:
      - '... mklabel|mktable|mkpart|rm|resizepart'
    kind: device
    certain:
      - '... mklabel|mktable|rm'
    reason:
      zh: 会修改分区表，分区中的数据可能丢失
      en: it changes the partition table, and the data in the partitions may be lost
    safer:
      zh: 先用 parted -l 确认设备，并备份其中的数据
      en: Check the device with parted -l, and back up its data first
    match:
      - parted -s /dev/sda mklabel gpt
    notMatch:
      - parted /dev/sda print

  - id: wipefs
    programs: [wipefs]
    when:
      - '-a|--all|-o|--offset'
    unless:
      - '-n|--no-act'
    kind: device
    certain: true
    reason:
      zh: 会格式化或擦除磁盘、分区，其中的数据全部丢失
      en: it formats or erases a disk or a partition, and all the data on it is lost
    safer:
      zh: 先用 wipefs -n 确认设备，并备份其中的数据
      en: Check the device with wipefs -n, and back up its data first
    match:
      - wipefs -af /dev/sdb
    notMatch:
      - wipefs /dev/sdb
      - wipefs -an /dev/sdb

  - id: badblocks
    programs: [badblocks]
    when:
      - '-w'
    kind: device
    certain: true
    reason:
      zh: 会格式化或擦除磁盘、分区，其中的数据全部丢失
      en: it formats or erases a disk or a partition, and all the data on it is lost
    safer:
      zh: 改用不破坏数据的 badblocks -n
      en: Use badblocks -n, which keeps the data
    match:
      - badblocks -wsv /dev/sdb
    notMatch:
      - badblocks -sv /dev/sdb

  - id: secure-erase
    programs: [cryptsetup, nvme, hdparm, mdadm]
    when:
      - luksFormat|luksErase|erase|luksKillSlot|format|sanitize|delete-ns
      - '--security-erase*|--zero-superblock|--create'
    kind: device
    certain: true
    reason:
      zh: 会格式化或擦除磁盘、分区，其中的数据全部丢失
      en: it formats or erases a disk or a partition, and all the data on it is lost
    safer:
      zh: 先用 lsblk -f 确认设备，并备份其中的数据
      en: Check the device with lsblk -f, and back up its data first
    match:
      - cryptsetup luksFormat /dev/sdb
      - nvme format /dev/nvme0n1
      - mdadm --zero-superblock /dev/sdb
    notMatch:
      - cryptsetup status home
      - nvme list

  - id: lvm
    programs: [lvremove, vgremove, pvremove, lvreduce]
    when:
      - '*'
    unless:
      - '-t|--test'
    kind: device
    certain: true
    reason:
      zh: 会删除或回滚存储卷、快照及其中的数据
      en: it deletes or rolls back a volume or a snapshot, with its data
    safer:
      zh: 先用 --test 查看影响，并做好备份
      en: See what it affects with --test, and take a backup first
    match:
      - lvremove -f vg/home
    notMatch:
      - lvremove --test vg/home

  - id: zfs
    programs: [zfs, zpool, btrfs]
    when:
      - destroy|rollback|labelclear
      - receive|recv -F
      - subvolume|subvol|sub delete|del
    unless:
      - '-n'
    kind: device
    certain: true
    reason:
      zh: 会删除或回滚存储卷、快照及其中的数据
      en: it deletes or rolls back a volume or a snapshot, with its data
    safer:
      zh: 先把数据发送到别处（zfs send、btrfs send）
      en: Send the data elsewhere first (zfs send, btrfs send)
    match:
      - zfs destroy -r tank/home
      - btrfs subvolume delete /data
    notMatch:
      - zfs list
      - zfs destroy -nv tank/home

  - id: diskutil
    programs: [diskutil, tmutil, asr]
    when:
      - erase*|reformat|zeroDisk|randomDisk|secureErase|partitionDisk|splitPartition|mergePartitions
      - apfs delete*|erase*
      - delete|deletelocalsnapshots
      - restore --erase
    kind: device
    certain: true
    reason:
      zh: 会擦除磁盘、卷或时间机器备份
      en: it erases a disk, a volume or Time Machine backups
    safer:
      zh: 先用 diskutil list 确认设备，并备份其中的数据
      en: Check the device with diskutil list, and back up its data first
    match:
      - diskutil eraseDisk APFS Data disk2
      - diskutil apfs deleteVolume disk3s1
    notMatch:
      - diskutil list
      - tmutil listbackups

  - id: format
    programs: [format]
    when:
      - '?:|?:?|*volume{*'
    kind: device
    certain: true
    reason:
      zh: 会格式化或擦除磁盘、分区，其中的数据全部丢失
      en: it formats or erases a disk or a partition, and all the data on it is lost
    safer:
      zh: 先用 Get-Volume 确认设备，并备份其中的数据
      en: Check the device with Get-Volume, and back up its data first
    match:
      - 'format D: /q /y'
    notMatch:
      - format /?
      - format src

  - id: diskpart
    programs: [diskpart]
    input:
      pattern: '(?im)^\s*(clean|format|delete|convert)\b|\x{FFFF}'
      files: ['*.*']
    kind: device
    certain: true
    reason:
      zh: 会清除磁盘、删除分区或格式化卷
      en: it cleans a disk, deletes a partition or formats a volume
    safer:
      zh: 先用 list disk 确认设备，并备份其中的数据
      en: Check the device with list disk, and back up its data first
    match:
      - diskpart <<< clean
    notMatch:
      - diskpart <<< list disk

  - id: windows-storage
    programs: [format-volume, clear-disk, remove-partition, remove-virtualdisk, remove-storagepool]
    when: ['']
    kind: device
    certain: true
    reason:
      zh: 会格式化或擦除磁盘、分区，其中的数据全部丢失
      en: it formats or erases a disk or a partition, and all the data on it is lost
    safer:
      zh: 先用 Get-Disk 确认设备，并备份其中的数据
      en: Check the device with Get-Disk, and back up its data first
    match:
      - Format-Volume -DriveLetter D
      - Clear-Disk 1 -RemoveData
    notMatch:
      - Clear-Disk 1 -WhatIf

  - id: cipher
    programs: [cipher]
    when:
      - '... /w*'
    kind: device
    certain: false
    reason:
      zh: 会覆写空闲空间，已删除的文件将再也无法恢复
      en: it overwrites free space, so that deleted files can never be recovered
    safer:
      zh: 先确认没有需要恢复的文件
      en: Make sure first that no deleted file is still needed
    match:
      - 'cipher /w:C:'
    notMatch:
      - cipher /c notes.txt
