# Programs that need no code of their own. Options are written without dashes, with spaces between them.

# They write nothing, short of the `sideEffects` below. With `passesInput`, what they print keeps the content of their
# input. A test checks that each of `reads` is read-only.
readers:
  - programs:
      [du, df, stat, diff, cmp, comm, md5sum, sha1sum, sha256sum, sha512sum, shasum, cksum, od, hexdump, strings, ps,
       pgrep, top, free, uptime, uname, hostname, id, groups, who, nproc, lsof, netstat, lscpu, lsblk, locale, type,
       whereis, man, more, expr, bc, cal, tput, locate, ag, ack, zgrep, getent, dig, nslookup, ping, tree, rg, less,
       file]
    reads: [du -sh notes, diff -r notes /etc]
  - programs: [where, findstr, tasklist, systeminfo, driverquery, getmac, fc, comp, chcp, ver, vol]
    passesInput: true
    reads: [findstr /s todo notes]

# Options with which a call that otherwise only reads writes a file or starts a program, and so counts as an unknown
# program. A long option may be cut short. `words` are wildcards for an argument that does the same, and `valued` are
# other options that take a value. A test checks that each of `reads` is read-only, and none of `writes`.
sideEffects:
  - programs: [tree]
    options: o R
    reads: [tree -L 2]
    writes: [tree -o tree.txt, tree -R -L 2 -H .]
  - programs: [rg]
    options: pre hostname-bin
    reads: [rg -o todo, rg --pretty todo]
    writes: [rg --pre ./convert todo, rg --hostname-bin=./name todo]
  - programs: [ag, ack]
    options: pager ackrc output
    reads: [ag --nopager todo]
    writes: [ag --pager ./show todo, ack --pag=./show todo]
  - programs: [less, more]
    options: o O log-file LOG-FILE
    words: ['+*[|!]*']
    reads: [less +G notes/a.md]
    writes: [less -O copy.md, more -o copy.md, "less '+!./show' notes/a.md"]
  - programs: [man]
    options: P pager H html X gxditview C config-file c catman u update
    reads: [man -k tar]
    writes: [man -P ./show tar, man --html=./show tar]
  - programs: [file]
    options: C compile
    reads: [file notes/a.md]
    writes: [file -C -m magic]
  - programs: [lsof]
    options: D
    valued: i
    reads: [lsof -iUDP]
    writes: [lsof -Db./cache]
  - programs: [fc]
    options: s e
    reads: [fc /b a b]
    writes: [fc -s]
  - programs: [tar, bsdtar]
    options: index-file volno-file g listed-incremental I use-compress-program to-command checkpoint-action F
      info-script new-volume-script rsh-command rmt-command
    valued: f C
    words: ['*([txOvf])[gIF]*([txOvf])']
    reads: [tar -tvf a.tar, tar tzf a.tgz, tar -xOf a.tar LICENSE]
    writes: [tar -t --index-file=list, tar -tf a.tar --index list, tar -xOf a.tar --to-command=./take, tar tIf ./unpack a]
  - programs: [xz, unxz, zstd, unzstd]
    options: o files files0 filelist trace
    reads: [xz -l a.xz, zstd -dc a.zst]
    writes: [xz --files=list, zstd -oa.zst, zstd -c a -o a.zst]
  - programs: [sort]
    options: compress-program
    reads: [sort -c notes/a.md]
    writes: [sort --compress-program=./pack notes/a.md]
  - programs: [iconv, shuf]
    options: output
    reads: [iconv -f gbk -t utf-8 notes/a.md]
    writes: [shuf --out=mixed.md notes/a.md]
  - programs: [awk, gawk]
    options: o pretty-print p profile d dump-variables D debug l load e source E exec file include
    valued: F v
    reads: ["awk -Fd -vlevel=1 '{print $1}' notes/a.md"]
    writes: [gawk --profile=notes/a.md 1, gawk -d 1, gawk --file=edit.awk notes/a.md, gawk --include=inplace 1 notes/a.md]
  - programs: [find]
    words: [-fprintf]
    reads: [find . -printf %p]
    writes: [find . -fprintf list %p]
  - programs: [git]
    options: ext-diff upload-pack lost-found
    words: [unbundle, diff.external=*, diff.*.command=*, diff.*.textconv=*, core.fsmonitor=*/*, core.ssh?ommand=*]
    reads: [git diff --no-ext-diff, git -c core.quotepath=false status]
    writes: [git log -p --ext-diff, git -c diff.external=./show diff, git ls-remote --upload-pack=./serve ., git bundle unbundle b]
  - programs: [script]
    words: ['*']
    writes: [script -c ls log]
  - programs: [parallel]
    options: joblog results
    writes: ['parallel --joblog=log echo ::: a']
  - programs: [xvfb-run]
    options: e error-file f auth-file
    writes: [xvfb-run -e errors ls]

# They start the program that follows their own options and `operands`. `valued` are the options that take a value,
# and `writes` says that they make a file of their own. A test puts a deletion after each `example`, and must see it.
launchers:
  - program: sudo
    valued: u g h p C D R T U user group chdir
    example: sudo -u root
  - program: doas
    valued: u C
    example: doas -u root
  - program: env
    valued: u C S unset chdir split-string
    example: env -u LANG A=1
  - program: timeout
    valued: s k signal kill-after
    operands: 1
    example: timeout -s KILL 5
  - program: nice
    valued: n adjustment
    example: nice -n 5
  - program: ionice
    valued: c n class classdata
    example: ionice -c 3
  - program: nohup
    writes: true
    example: nohup
  - program: setsid
    example: setsid
  - program: time
    valued: f o format output
    example: command time -f %e
  - program: stdbuf
    valued: i o e
    example: stdbuf -o L
  - program: unbuffer
    example: unbuffer
  - program: caffeinate
    valued: t w
    example: caffeinate -t 60
  - program: busybox
    example: busybox
  - program: taskset
    operands: 1
    example: taskset 0x1
  - program: flock
    valued: w E timeout
    operands: 1
    writes: true
    example: flock -w 5 lock
  - program: strace
    valued: e o p s
    example: strace -e open
  - program: xvfb-run
    valued: n s e f
    example: xvfb-run -n 99
  - program: toybox
    example: toybox
  - program: run-as
    operands: 1
    example: run-as org.example.app
  - program: winpty
    example: winpty

# They copy, move or pack files. Many machines lack an `optional` one, so it is looked for on the search path. An
# argument that matches one of `selects` leaves files out in a way that is not followed, and the copy does not count.
copiers:
  - programs: [cp, mv]
  - programs: [rsync]
    optional: true
    selects: ['--files-from*', '--cvs-exclude', '-C', '-F', '-d', '--dirs', '--compare-dest*', ':- *', '--filter=[:.]*', '--filter=*merge*']
  - programs: [tar, bsdtar]
    selects: ['--exclude-vcs-ignores', '--exclude-ignore*', '--newer*', '--after-date*', '-N', '--listed-incremental*', '-g']
  - programs: [zip]
    optional: true
    selects: ['-i', '--include', '-t', '-tt']
  - programs: [7z, 7za, 7zz]
    optional: true
    selects: ['-x*']
  - programs: [robocopy]
    selects: ['/?(/)@(max*|min*|lev|xa|ia):*', '/?(/)@(a|m|create|xl|nocopy)']
  - programs: [xcopy]
    selects: ['/?(/)@(exclude|d):*', '/?(/)@(a|m|u)']

# PowerShell's cmdlets that change no file. A test checks that each is read-only.
cmdlets:
  # What they put out is made from what they are given.
  reporting:
    [compare-object, convertfrom-csv, convertfrom-json, convertfrom-stringdata, convertto-csv, convertto-html,
     convertto-json, convertto-xml, format-custom, format-hex, format-list, format-table, format-wide, get-acl,
     get-alias, get-authenticodesignature, get-ciminstance, get-clipboard, get-command, get-computerinfo, get-counter,
     get-culture, get-disk, get-error, get-eventlog, get-executionpolicy, get-filehash, get-help, get-history,
     get-host, get-itemproperty, get-itempropertyvalue, get-job, get-member, get-module, get-netadapter,
     get-netipaddress, get-nettcpconnection, get-partition, get-process, get-psdrive, get-psprovider,
     get-scheduledtask, get-service, get-timezone, get-unique, get-uptime, get-variable, get-volume, get-winevent,
     get-wmiobject, group-object, join-string, measure-object, out-string, read-host, receive-job, resolve-dnsname,
     select-xml, test-connection, test-json, test-netconnection, add-member]
  # They put nothing out.
  silent:
    [clear-host, out-default, out-host, out-null, set-psdebug, set-strictmode, start-sleep, wait-job, wait-process,
     write-debug, write-host, write-information, write-progress, write-verbose, write-warning]
