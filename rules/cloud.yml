version: 1
rules:
  - id: terraform
    programs: [terraform, tofu, terragrunt]
    when:
      - destroy
      - apply -destroy|--destroy|-auto-approve|--auto-approve|-replace
      - run-all destroy
      - state rm|push
      - workspace delete -force
    unless:
      - '-dry-run|-h'
    host:
      variables: [TF_WORKSPACE]
    certain:
      - destroy
      - apply -destroy|--destroy|-replace
      - run-all destroy
    reason:
      zh: 可能不经确认就销毁或替换基础设施，或丢弃其状态
      en: it can destroy or replace infrastructure, or discard its state, with no plan reviewed
    safer:
      zh: 先用 plan -out 生成计划，审阅后再应用
      en: Save a plan with plan -out, review it, then apply that
    match:
      - terraform destroy
      - tofu -chdir=infra apply -auto-approve
      - terraform state rm aws_db_instance.main
    notMatch:
      - terraform plan -destroy
      - terraform apply reviewed.tfplan
      - terraform state rm -dry-run a.b

  - id: stacks
    programs: [pulumi, cdk, cdktf, sam, serverless, sls, sst, azd]
    when:
      - destroy|down|delete|remove
      - stack rm
      - state delete
    unless:
      - '--preview-only|-h'
    host:
      options: ['--stack', '-s', '--stage', '--stack-name']
    certain:
      - destroy|down|delete|remove
    reason:
      zh: 会销毁整个栈的资源及其中的数据
      en: it destroys the resources of a whole stack with their data
    safer:
      zh: 先用 preview / diff 查看影响，并做好备份
      en: See what it affects with preview / diff, and take a backup first
    match:
      - pulumi destroy -y
      - cdk destroy --all
      - serverless remove
    notMatch:
      - pulumi preview
      - pulumi destroy --preview-only

  - id: aws-s3
    programs: [aws]
    when:
      - s3 rm|rb
      - s3 sync --delete
    unless:
      - '--dryrun'
      - s3 * help
    host:
      options: ['--endpoint-url', '--profile']
      variables: [AWS_PROFILE]
    certain: true
    reason:
      zh: 会删除远程存储中的文件
      en: it deletes files from remote storage
    safer:
      zh: 先用 --dryrun 查看影响，并做好备份
      en: See what it affects with --dryrun, and take a backup first
    match:
      - aws s3 rm s3://shop --recursive
      - aws --profile prod s3 sync . s3://shop --delete
    notMatch:
      - aws s3 ls
      - aws s3 sync . s3://shop
      - aws s3 rm s3://shop/a --dryrun

  - id: aws
    programs: [aws]
    when:
      - '* delete-*|terminate-*|batch-delete-*|purge-*|schedule-key-deletion'
    unless:
      - '--dry-run|--generate-cli-skeleton'
      - '* * help'
    host:
      options: ['--endpoint-url', '--profile']
      variables: [AWS_PROFILE]
    certain:
      - '* terminate-*|purge-*|schedule-key-deletion|batch-delete-*'
      - '* delete-*bucket|delete-object|delete-objects|delete-db-*|delete-table|delete-item|delete-database|delete-volume|delete-*snapshot|delete-*cluster|delete-file-system|delete-stack|delete-*backup*|delete-recovery-point|delete-*repository|delete-secret|delete-queue|delete-stream|delete-log-group|delete-domain|delete-vault|delete-archive|delete-instance|delete-replication-group'
    reason:
      zh: 会删除云端资源及其中的数据
      en: it deletes cloud resources with the data in them
    safer:
      zh: 先确认账号和区域，并创建快照或备份
      en: Check the account and the region, and take a snapshot or a backup first
    match:
      - aws rds delete-db-instance --db-instance-identifier shop
      - aws ec2 terminate-instances --instance-ids i-1
    notMatch:
      - aws ec2 describe-instances
      - aws ec2 terminate-instances --dry-run
      - aws rds delete-db-instance help

  - id: google-cloud
    programs: [gcloud, gsutil, bq]
    when:
      - '... delete'
      - rm|rb|truncate
      - storage rm
      - storage rsync --delete-unmatched-destination-objects
      - rsync -d
      - sql backups restore
      - load|query --replace
    unless:
      - '--dry-run|--dry_run|-h'
      - rsync -n
      - help
      - config
    host:
      options: ['--project', '--project_id']
      variables: [CLOUDSDK_CORE_PROJECT]
    certain:
      - '... projects|instances|databases|disks|snapshots|images|backups|buckets|clusters|tables|secrets|repositories delete'
      - rm|rb|truncate
      - storage rm|rsync
      - rsync
      - sql backups restore
      - load|query
    reason:
      zh: 会删除云端资源及其中的数据
      en: it deletes cloud resources with the data in them
    safer:
      zh: 先确认账号和区域，并创建快照或备份
      en: Check the account and the region, and take a snapshot or a backup first
    match:
      - gcloud sql instances delete shop
      - gsutil -m rm -r gs://shop
      - bq rm -r shop
    notMatch:
      - gcloud compute instances list
      - gsutil rsync -n -d . gs://shop
      - gcloud help projects delete

  - id: azure
    programs: [az, azcopy]
    when:
      - '... delete|delete-batch|purge'
      - remove|rm
      - sync --delete-destination
      - deployment ... create --mode=complete
    unless:
      - '--dryrun|--dry-run|--what-if|-h'
    host:
      options: ['--subscription', '--account-name', '--resource-group', '-g']
    certain:
      - '... group|vm|vmss|aks|disk|snapshot|db|database|server|flexible-server|cosmosdb|redis|keyvault|secret|key|acr|repository delete|purge'
      - storage ... delete|delete-batch
      - remove|rm|sync
    reason:
      zh: 会删除云端资源及其中的数据
      en: it deletes cloud resources with the data in them
    safer:
      zh: 先确认账号和区域，并创建快照或备份
      en: Check the account and the region, and take a snapshot or a backup first
    match:
      - az group delete -n shop --yes
      - az storage blob delete-batch -s files
      - azcopy remove https://a/b
    notMatch:
      - az group list
      - az storage blob delete-batch -s files --dryrun

  - id: alibaba-tencent
    programs: [aliyun, tccli]
    when:
      - '* Delete*|Terminate*|Release*|Destroy*|Drop*|Flush*|Clear*|Isolate*|ResetDisk|ResetInstance|ReInitDisk|ReplaceSystemDisk'
      - oss rm
      - oss sync --delete
    unless:
      - '--dryrun|--generate-cli-skeleton'
      - '* * help'
    host:
      options: ['--profile', '--region', '--RegionId']
    certain:
      - '* *Instance|*Instances|*Disk|*Disks|*Snapshot|*Snapshots|*Database|*Bucket|*Cluster|*Table|*Backup|*FileSystem|Drop*|Flush*'
      - oss rm|sync
    reason:
      zh: 会删除云端资源及其中的数据
      en: it deletes cloud resources with the data in them
    safer:
      zh: 先确认账号和区域，并创建快照或备份
      en: Check the account and the region, and take a snapshot or a backup first
    match:
      - aliyun ecs DeleteInstance --InstanceId i-1
      - aliyun oss rm oss://shop -r
      - tccli cvm TerminateInstances
    notMatch:
      - aliyun ecs DescribeInstances
      - tccli cvm TerminateInstances help
      - aliyun ecs DeleteInstance --dryrun

  - id: object-storage
    programs: [ossutil, ossutil64, coscli, coscmd, obsutil, s3cmd, s5cmd, mc, mcli]
    when:
      - rm|rb|del|delete|deletebucket
      - sync|mirror|upload --delete|--delete-removed|--remove
    unless:
      - '--dry-run|--fake'
    host:
      options: ['--endpoint']
    certain: true
    reason:
      zh: 会删除远程存储中的文件
      en: it deletes files from remote storage
    safer:
      zh: 先列出会被删除的对象，并开启版本控制
      en: List the objects first, and turn on versioning
    match:
      - ossutil rm oss://shop -rf
      - coscli rm cos://shop -r
      - mc mirror --remove . shop/files
    notMatch:
      - ossutil ls
      - s3cmd del --dry-run s3://shop/a

  - id: rclone
    programs: [rclone]
    when:
      - sync|bisync|delete|deletefile|purge|cleanup|dedupe
    unless:
      - '--dry-run|-n|--backup-dir'
    certain:
      - sync|delete|deletefile|purge|cleanup
    reason:
      zh: 会删除目标位置的文件
      en: it deletes files at the destination
    safer:
      zh: 先加 --dry-run，或改用 rclone copy、--backup-dir
      en: Try --dry-run first, or use rclone copy or --backup-dir
    match:
      - rclone sync . drive:shop
      - rclone purge drive:shop
    notMatch:
      - rclone copy . drive:shop
      - rclone sync -n . drive:shop
