name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch: # builds everything, and publishes nothing

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: windows-2022, target: x86_64-pc-windows-msvc }
          - { os: macos-15, target: aarch64-apple-darwin }
    env:
      AWS_LC_SYS_PREBUILT_NASM: "1"
      # A database server may lack the Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      NAME: bimlc-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: 2_28
          args: --release --out wheels
      - name: Install the wheel and load the example
        run: |
          pip install --no-index wheels/*.whl
          cd "$RUNNER_TEMP"
          bimlc init
          bimlc run
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$(bimlc --version)" = "bimlc ${GITHUB_REF_NAME#v}"
      - name: Pack the wheel's binary
        run: |
          mkdir -p dist "$NAME/completions"
          cp wheels/*.whl dist
          python -m zipfile -e wheels/*.whl unpacked
          cp unpacked/*.data/scripts/bimlc* README.md LICENSE-* "$NAME"
          chmod +x "$NAME"/bimlc*
          bimlc man > "$NAME/bimlc.1"
          for shell in bash zsh fish powershell; do bimlc completions "$shell" > "$NAME/completions/bimlc.$shell"; done
          if [[ $RUNNER_OS == Windows ]]; then 7z a "dist/$NAME.zip" "$NAME"; else tar -czf "dist/$NAME.tar.gz" "$NAME"; fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    name: Draft the release
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum bimlc* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes bimlc* SHA256SUMS
