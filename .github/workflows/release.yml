name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, platform: linux-x64 }
          - { os: ubuntu-22.04-arm, platform: linux-arm64 }
          - { os: macos-15-intel, platform: darwin-x64 }
          - { os: macos-15, platform: darwin-arm64 }
          - { os: windows-2022, platform: win32-x64 }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup default 1.95.0
      - run: pip install 'maturin[zig]' && scripts/package
      - name: Try the wheel
        run: pip install --no-index --find-links dist mssql-scout && mssql-scout --demo describe Sales.Customer
      - name: Try the binary on RHEL 8
        if: runner.os == 'Linux'
        run: |
          docker run --rm -v "$(echo "$PWD"/target/wheel/*.data/scripts):/scout" redhat/ubi8-minimal \
            /scout/mssql-scout --demo describe Sales.Customer
      # Every platform packs the same launcher.
      - if: matrix.platform != 'linux-x64'
        run: rm dist/mssql-scout-[0-9]*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- * > "$RUNNER_TEMP/SHA256SUMS" && mv "$RUNNER_TEMP/SHA256SUMS" .
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}
