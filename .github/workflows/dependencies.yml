name: Licences and advisories

on:
  push:
    branches: [main]
  pull_request:
    paths: [Cargo.lock, "**/Cargo.toml", deny.toml]
  # Advisories appear without a commit.
  schedule:
    - cron: "17 5 * * 1"
  workflow_call:

permissions:
  contents: read

jobs:
  deny:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          arguments: --locked --workspace --exclude xtask --exclude ids-fuzz
