model:
  default: mock-model
  provider: custom
  base_url: {url}/v1
  api_key: dummy
  context_length: 100000
security:
  tirith_enabled: false
  allow_lazy_installs: false
