name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    name: Format, lint, tests and ScriptDom
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run
      - run: .ci/install git

  sqlserver:
    name: Tests on SQL Server 2022
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    services:
      sqlserver:
        image: mcr.microsoft.com/mssql/server:2022-latest
        env:
          ACCEPT_EULA: "Y"
          MSSQL_PID: Developer
          MSSQL_SA_PASSWORD: Throwaway_pass1
        ports:
          - 127.0.0.1:1433:1433
        options: >-
          --health-cmd "/opt/mssql-tools18/bin/sqlcmd -S localhost -U sa -P Throwaway_pass1 -C -b -Q 'SELECT 1'"
          --health-interval 5s
          --health-timeout 10s
          --health-retries 30
    env:
      BIMLC_TEST_SQLSERVER: sqlserver://sa:Throwaway_pass1@127.0.0.1:1433?trust_server_certificate=true
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: .ci/with-postgres cargo test --locked

  windows:
    name: Build and tests on Windows
    runs-on: windows-2022
    timeout-minutes: 60
    env:
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked
      - run: cargo test --locked
