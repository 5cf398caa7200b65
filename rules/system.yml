version: 1
rules:
  - id: registry
    programs: [reg]
    when:
      - delete|restore
    kind: device
    certain: false
    reason:
      zh: 会删除或覆盖注册表项
      en: it deletes or overwrites registry keys
    safer:
      zh: 先用 reg export 导出该项
      en: Save the key with reg export first
    match:
      - reg delete HKCU/Software/Shop /f
    notMatch:
      - reg query HKCU/Software
      - reg delete /?

  - id: shadow-copies
    programs: [vssadmin, wbadmin, wmic]
    when:
      - delete
      - resize shadowstorage
      - shadowcopy ... delete
    kind: device
    certain: true
    reason:
      zh: 会删除卷影副本或系统备份
      en: it deletes shadow copies or system backups
    safer:
      zh: 先用 vssadmin list shadows 查看影响，并做好备份
      en: See what it affects with vssadmin list shadows, and take a backup first
    match:
      - vssadmin delete shadows /all
      - wmic shadowcopy delete
    notMatch:
      - vssadmin list shadows
      - wmic process list

  - id: boot
    programs: [bcdedit]
    when:
      - '... /delete|/deletevalue|/import|/set'
    kind: device
    certain: false
    reason:
      zh: 会修改启动配置，系统可能无法启动
      en: it changes the boot configuration, and the system may no longer start
    safer:
      zh: 先用 bcdedit /export 导出配置
      en: Save the configuration with bcdedit /export first
    match:
      - bcdedit /delete {current}
    notMatch:
      - bcdedit /enum

  - id: wsl
    programs: [wsl, wslconfig]
    when:
      - '--unregister'
      - /u|/unregister
    kind: device
    certain: true
    reason:
      zh: 会删除整个 WSL 发行版及其中的全部文件
      en: it deletes a whole WSL distribution with all its files
    safer:
      zh: 先用 wsl --export 导出
      en: Save it with wsl --export first
    match:
      - wsl --unregister Ubuntu
    notMatch:
      - wsl --list

  - id: recycle-bin
    programs: [clear-recyclebin]
    when: ['']
    kind: device
    certain: true
    reason:
      zh: 会清空回收站
      en: it empties the Recycle Bin
    safer:
      zh: 先查看回收站中是否有需要的文件
      en: Look through the Recycle Bin first
    match:
      - Clear-RecycleBin -Force
    notMatch:
      - Clear-RecycleBin -WhatIf

  - id: home-folders
    programs: [userdel, deluser]
    when:
      - '-r|--remove|--remove-home|--remove-all-files'
    kind: device
    certain: true
    reason:
      zh: 会删除用户及其整个主目录
      en: it deletes a user with their whole home folder
    safer:
      zh: 保留主目录（不加 -r），或先将其归档
      en: Keep the home folder (leave out -r), or archive it first
    match:
      - userdel -rf dev
      - deluser --remove-home dev
    notMatch:
      - userdel dev

  - id: accounts
    programs: [net, sysadminctl]
    when:
      - user ... /delete|/del
      - '-deleteUser'
    kind: device
    certain: false
    reason:
      zh: 会删除用户账户，其加密文件和凭据将无法再读取
      en: it deletes an account, whose encrypted files and credentials can then never be read
    safer:
      zh: 改为停用该账户
      en: Disable the account instead
    match:
      - net user dev /delete
    notMatch:
      - net user dev
      - net user dev /active:no

  - id: crontab
    programs: [crontab]
    when:
      - '-r'
    kind: device
    certain: true
    reason:
      zh: 会删除整个定时任务表
      en: it deletes the whole table of scheduled jobs
    safer:
      zh: 先用 crontab -l 保存一份
      en: Save a copy with crontab -l first
    match:
      - crontab -r
      - crontab -u dev -r
    notMatch:
      - crontab -l

  - id: secret-keys
    programs: [gpg, gpg2, security]
    when:
      - '--delete-secret-key*|--delete-secret-and-public-key*'
      - delete-keychain
    kind: device
    certain: true
    reason:
      zh: 会删除私钥或整个钥匙串
      en: it deletes secret keys or a whole keychain
    safer:
      zh: 先导出一份
      en: Export a copy first
    match:
      - gpg --delete-secret-keys dev
      - security delete-keychain login.keychain
    notMatch:
      - gpg --list-secret-keys

  - id: vault-erasure
    programs: [dsh-safekeep]
    when:
      - forget|restore
    kind: device
    certain:
      - forget
    reason:
      zh: 会永久清除保险库里的内容，或把文件回滚到检查点
      en: it erases content from the vault for good, or rolls files back to a checkpoint
    safer:
      zh: 请用户自己运行这条命令；撤销自己的操作请用 safekeep_undo
      en: Ask the user to run it, or take back a call of your own with safekeep_undo
    match:
      - dsh-safekeep forget .
    notMatch:
      - dsh-safekeep list
