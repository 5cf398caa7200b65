version: 1
rules:
  - id: docker-volumes
    programs: [docker, podman, nerdctl, docker-compose, podman-compose]
    when:
      - volume rm|remove|prune
      - system prune --volumes
      - system reset
      - machine rm|reset
      - compose down|rm -v|--volumes
      - down|rm -v|--volumes
      - container rm|remove -v|--volumes
    unless:
      - '--dry-run'
    host:
      options: ['-H', '--host', '--context']
      variables: [DOCKER_HOST, DOCKER_CONTEXT]
    certain: true
    reason:
      zh: 会删除数据卷及其中的全部数据
      en: it deletes volumes with all the data in them
    safer:
      zh: 保留数据卷（不加 -v），或先把卷中的数据复制出来
      en: Keep the volumes (leave out -v), or copy their data out first
    match:
      - docker volume rm pgdata
      - docker compose -f dev.yml down -v
      - docker-compose down --volumes
      - podman system prune -af --volumes
    notMatch:
      - docker volume ls
      - docker compose down
      - docker run --rm -v a:/a alpine ls
      - docker compose --dry-run down -v

  - id: anonymous-volumes
    programs: [docker, podman, nerdctl, docker-compose, podman-compose]
    when:
      - compose up -V|--renew-anon-volumes
      - up -V|--renew-anon-volumes
    unless:
      - '--dry-run'
    host:
      options: ['-H', '--host', '--context']
      variables: [DOCKER_HOST, DOCKER_CONTEXT]
    certain: false
    reason:
      zh: 会用空的匿名卷替换原有的匿名卷，容器将不再使用其中的数据
      en: it replaces anonymous volumes with empty ones, and the containers lose the data in them
    safer:
      zh: 不加 -V（--renew-anon-volumes），或先把卷中的数据复制出来
      en: Leave out -V (--renew-anon-volumes), or copy their data out first
    match:
      - docker compose up -d --force-recreate --renew-anon-volumes
      - docker-compose up -dV
    notMatch:
      - docker compose up -d --force-recreate

  - id: docker-containers
    programs: [docker, podman, nerdctl]
    when:
      - rm
      - container rm|remove|prune
      - system prune
    host:
      options: ['-H', '--host', '--context']
      variables: [DOCKER_HOST, DOCKER_CONTEXT]
    certain: false
    reason:
      zh: 会删除容器，以及写在容器内而不在数据卷中的文件
      en: it deletes containers, with the files that they wrote outside any volume
    safer:
      zh: 改用 docker stop，或先用 docker cp 取出文件
      en: Use docker stop, or take the files out with docker cp first
    match:
      - docker rm -f db
      - docker container prune
    notMatch:
      - docker rmi shop
      - docker image prune
      - docker exec web ls

  - id: kubectl
    programs: [kubectl, oc]
    when:
      - delete
      - replace --force
      - apply --prune
      - drain --delete-emptydir-data|--delete-local-data
    unless:
      - '--dry-run|-h'
    host:
      options: ['--context', '--kube-context', '--server', '--cluster']
    certain:
      - 'delete ... pvc|pvc/*|pvc,*|*,pvc|*,pvc,*|pv|pv/*|pv,*|*,pv|persistentvolume*|ns|ns/*|namespace|namespaces|namespace/*|volumesnapshot*'
    reason:
      zh: 会删除集群资源，持久卷中的数据可能一并丢失
      en: it deletes cluster resources, and the data of persistent volumes may go with them
    safer:
      zh: 先用 --dry-run=server 查看影响，并做好备份
      en: See what it affects with --dry-run=server, and take a backup first
    match:
      - kubectl delete namespace shop
      - kubectl -n shop delete pvc --all
      - kubectl delete -f app.yml --dry-run=none
    notMatch:
      - kubectl get pod delete
      - kubectl delete ns shop --dry-run=client

  - id: helm
    programs: [helm, helmfile]
    when:
      - uninstall|delete|del|un|destroy
    unless:
      - '--dry-run|-h'
    host:
      options: ['--context', '--kube-context', '--server', '--cluster']
    certain: false
    reason:
      zh: 会删除该 release 的全部资源，可能包括持久卷
      en: it deletes all the resources of a release, which may include persistent volumes
    safer:
      zh: 先用 helm uninstall --dry-run 查看影响，并做好备份
      en: See what it affects with helm uninstall --dry-run, and take a backup first
    match:
      - helm uninstall shop -n prod
    notMatch:
      - helm list
      - helm uninstall shop --dry-run

  - id: machines
    programs: [minikube, kind, k3d, vagrant, multipass, colima, limactl, lxc, incus, eksctl]
    when:
      - delete|destroy|purge
      - cluster delete
    certain: true
    reason:
      zh: 会删除整个集群或虚拟机及其磁盘
      en: it deletes a whole cluster or virtual machine with its disks
    safer:
      zh: 改为停止它，或先创建快照
      en: Stop it instead, or take a snapshot first
    match:
      - minikube delete
      - vagrant destroy -f
      - k3d cluster delete dev
    notMatch:
      - minikube stop
      - vagrant halt
