allowBuilds:
  "@deepseek-ai/dsh-subprocess-local": true
  "@google/genai": false
  koffi: true
  node-pty: true
  protobufjs: false
# DSH 0.1.0-rc.8 accepts newer Cordis releases but crashes on them at start-up. These are the ones it shipped with.
overrides:
  "@deepseek-ai/cordis": 4.0.1
  "@deepseek-ai/cosmokit": 1.8.2
  "@deepseek-ai/cordis-plugin-group": 1.0.1
  "@deepseek-ai/cordis-plugin-hmr": 1.0.16
  "@deepseek-ai/cordis-plugin-include": 1.0.6
  "@deepseek-ai/cordis-plugin-loader": 1.0.2
  "@deepseek-ai/cordis-plugin-logger-console": 1.0.1
  "@deepseek-ai/schemastery": 3.18.1
  "@deepseek-ai/cordis-plugin-timer": 1.1.3
