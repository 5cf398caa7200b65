# Defaults live in code, because a user's patch replaces a row's whole config.
- insert:
    - id: safekeep
      name: dsh-safekeep
    - id: destructive-command-review
      name: dsh-safekeep/review
    - id: fs-extra
      name: dsh-safekeep/fs-extra
    - id: brain-kit
      name: dsh-safekeep/brain-kit
    - id: turn-cleanup
      name: dsh-safekeep/turn-cleanup

# A patch replaces the whole table, so DSH's own presets are restated. Ours comes last and is never the default.
- id: permission
  config:
    presets:
      read-only:
        sandbox: read-only
        approval: ask
      workspace-write:
        sandbox: workspace-write
        approval: ask
      danger-full-access:
        sandbox: danger-full-access
        approval: never
      loose-review:
        name: 🛡️ 自动审查（宽松）
        description: 完全访问，不启用沙箱；只在命令会造成严重损失时询问。Full access with no sandbox; asks only before a severe loss.
        sandbox: danger-full-access
        approval: ask
