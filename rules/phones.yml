# What `adb shell` and `hdc shell` run is followed like a command sent by ssh.
version: 1
rules:
  - id: android-apps
    programs: [adb, pm, hdc, bm]
    when:
      - uninstall|clear|remove-user
      - shell cmd package uninstall|clear
      - clean -d
    unless: ['-k']
    host: &phone
      options: ['-s', '--device', '--udid', '-u']
      variables: [ANDROID_SERIAL]
    certain: true
    reason: &app-reason
      zh: 会删除设备上某个应用的全部数据
      en: it deletes all the data of an app on a device
    safer: &app-safer
      zh: 直接覆盖安装（adb install -r）以保留数据，或先把数据导出
      en: Install over the app to keep its data (adb install -r), or export the data first
    match:
      - adb -s R58M uninstall org.example.diary
      - pm clear org.example.diary
      - bm clean -d -n org.example.diary
    notMatch:
      - adb install -r app.apk
      - adb logcat -c
      - pm uninstall -k org.example.diary
      - pm list packages

  - id: ios-apps
    programs: [xcrun, ideviceinstaller, ios-deploy, tidevice]
    when:
      - devicectl device uninstall
      - uninstall
      - '--uninstall|--uninstall_only|-U'
    unless: ['clang|cc|swiftc|ld|nm']
    host: *phone
    certain: true
    reason: *app-reason
    safer: &reinstall
      zh: 直接覆盖安装以保留数据，或先把数据导出
      en: Install over the app to keep its data, or export the data first
    match:
      - xcrun devicectl device uninstall app --device phone org.example.diary
      - ideviceinstaller -U org.example.diary
    notMatch:
      - xcrun devicectl list devices
      - xcrun clang -U DEBUG a.c

  - id: uninstalling-builds
    programs: [gradle, gradlew, gradlew.bat, flutter]
    when:
      - '... uninstall*|*:uninstall*'
      - 'install --uninstall-only'
      - '--uninstall-first'
    unless: ['--dry-run', help]
    host: *phone
    certain: false
    reason: *app-reason
    safer: *reinstall
    match:
      - './gradlew :app:uninstallDebug'
      - flutter run --uninstall-first
    notMatch:
      - './gradlew installDebug'
      - flutter run

  - id: phone-resets
    programs: [fastboot, recovery]
    when:
      - '-w|--wipe_data'
      - erase|format|format:*
      - flashing|oem lock|unlock
      - flash userdata
    host: *phone
    certain: true
    reason: &reset-reason
      zh: 会清除整台设备或其分区上的数据
      en: it erases the data of a whole device, or of one of its partitions
    safer: &reset-safer
      zh: 先备份设备上的数据
      en: Back the device up first
    match:
      - fastboot -w
      - fastboot flashing unlock
    notMatch:
      - fastboot devices

  - id: android-services
    programs: [am, content]
    when:
      - broadcast ... *.MASTER_CLEAR|*.FACTORY_RESET
      - delete --uri
    certain: true
    reason:
      zh: 会删除设备上存储的记录
      en: it deletes records that a device stores
    safer: *reset-safer
    match:
      - content delete --uri content://sms
      - am broadcast -a android.intent.action.FACTORY_RESET
    notMatch:
      - am start -n org.example.diary/.Main
      - content query --uri content://sms

  - id: simulators
    programs: [xcrun, simctl, emulator, avdmanager]
    when:
      - simctl erase|delete|uninstall
      - erase|delete
      - '-wipe-data'
    unless: ['... delete unavailable']
    certain: false
    reason:
      zh: 会删除模拟器中的数据
      en: it deletes data in a simulator
    safer:
      zh: 新建一个模拟器，或先把数据导出
      en: Create another simulator, or export the data first
    match:
      - xcrun simctl erase all
      - emulator -avd pixel -wipe-data
      - avdmanager delete avd -n pixel
    notMatch:
      - xcrun simctl list
      - xcrun simctl delete unavailable
