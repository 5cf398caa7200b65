version: 1
rules:
  - id: github
    programs: [gh, glab]
    when:
      - repo|release|issue|gist|project|codespace|secret|variable|discussion delete
      - release delete-asset
      - release upload --clobber
      - repo sync --force
      - api delete -X|--method
      - api * delete -X|--method
      - api -XDELETE|--method=DELETE
    unless:
      - '-h'
    host:
      options: ['--repo', '-R', '--hostname']
      variables: [GH_REPO]
    certain:
      - repo|release|issue|gist|project|codespace|discussion delete
    reason:
      zh: 会删除或覆盖代码托管平台上的仓库、发布或其他内容
      en: it deletes or overwrites a repository, a release or other content on the code host
    safer:
      zh: 改为归档或关闭，或先下载一份副本
      en: Archive or close it instead, or download a copy first
    match:
      - gh repo delete me/shop --yes
      - gh api -X DELETE repos/me/shop
      - gh api repos/me/shop --method DELETE
    notMatch:
      - gh repo view
      - gh issue create --title delete
      - gh api -X GET user

  - id: platforms
    programs: [heroku, fly, flyctl, vercel, netlify, railway, firebase, wrangler, doctl, hcloud]
    when:
      - pg:reset|pg:backups:restore|apps:destroy|addons:destroy|sites:delete|firestore:delete|firestore:databases:delete|database:remove|database:set
      - destroy|delete|remove|rm
      - apps|volumes|volume|vol|postgres|project|projects|d1|databases|server destroy|delete|rm|remove
      - r2|kv|compute|kubernetes * delete
    unless:
      - '--dry-run|-h'
    host:
      options: ['--app', '-a', '--project']
    certain:
      - pg:reset|pg:backups:restore|apps:destroy|addons:destroy|sites:delete|firestore:delete|firestore:databases:delete|database:remove|destroy
      - apps|volumes|volume|vol|postgres|project|projects|d1|databases|server destroy|delete|rm|remove
      - r2|kv * delete
      - compute droplet|volume|snapshot delete
      - kubernetes cluster delete
    reason:
      zh: 会删除托管的应用、数据库或存储及其中的数据
      en: it deletes a hosted app, database or store with its data
    safer:
      zh: 先导出数据或创建快照
      en: Export the data or take a snapshot first
    match:
      - heroku pg:reset -a shop
      - fly volumes destroy vol_1
      - wrangler r2 bucket delete shop
      - firebase firestore:delete -r users
    notMatch:
      - heroku logs
      - fly deploy
      - wrangler delete --dry-run
