name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  UV_PYTHON: "3.11"

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - name: Run every check, as root because the tests make their own base image
        run: sudo --preserve-env env "PATH=$PATH:/usr/games" .ci/run

  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uv run --locked mypy
      - name: Run the tests, less those that need Docker, MAME or X11
        run: CI=false uv run --locked pytest

  installer:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
        include:
          # The app needs the C library that it was built with, and runners do not stay old.
          - os: ubuntu-24.04
            container: debian:12
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      SIGNS_WINDOWS: ${{ secrets.WINDOWS_CERTIFICATE != '' }}
      SIGNS_MACOS: ${{ secrets.MACOS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6

      - name: Install the build's tools and Qt's libraries
        if: runner.os == 'Linux'
        run: |
          apt-get update
          apt-get install -y binutils ca-certificates xz-utils zstd xauth xvfb \
            libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxkbcommon0

      - name: Install NSIS
        if: runner.os == 'Windows'
        run: choco install nsis --no-progress -y

      - name: Unpack the Windows certificate
        if: runner.os == 'Windows' && env.SIGNS_WINDOWS == 'true'
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
        run: |
          base64 --decode <<<"$CERTIFICATE" >"$RUNNER_TEMP/signing.pfx"
          echo "WINDOWS_CERTIFICATE_FILE=$RUNNER_TEMP/signing.pfx" >>"$GITHUB_ENV"

      - name: Unpack the Apple certificate
        if: runner.os == 'macOS' && env.SIGNS_MACOS == 'true'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
          IDENTITY: ${{ secrets.MACOS_SIGNING_IDENTITY }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          APPLE_APP_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          chain=$RUNNER_TEMP/signing.keychain-db key=$(uuidgen)
          base64 --decode <<<"$CERTIFICATE" >"$RUNNER_TEMP/signing.p12"
          security create-keychain -p "$key" "$chain"
          security set-keychain-settings -t 7200 "$chain"
          security unlock-keychain -p "$key" "$chain"
          security import "$RUNNER_TEMP/signing.p12" -k "$chain" -P "$PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$key" "$chain" >/dev/null
          security list-keychains -d user -s "$chain" login.keychain
          echo "MACOS_SIGNING_IDENTITY=$IDENTITY" >>"$GITHUB_ENV"
          if [ -n "$APPLE_ID" ]; then
            xcrun notarytool store-credentials kumite --apple-id "$APPLE_ID" \
              --team-id "$APPLE_TEAM_ID" --password "$APPLE_APP_PASSWORD"
            echo "MACOS_NOTARY_PROFILE=kumite" >>"$GITHUB_ENV"
          fi

      - name: Build
        env:
          WINDOWS_CERTIFICATE_PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: uv run --no-project python installers/build.py

      - name: Install and try the .deb
        if: runner.os == 'Linux'
        run: |
          apt-get install -y ./dist/*.deb
          xvfb-run -a /opt/kumite/kumite-python installers/smoke.py /opt/kumite

      - name: Install and try the Windows app
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Start-Process (Get-Item dist/*-setup.exe) -ArgumentList /S -Wait
          $folder = "$env:LOCALAPPDATA\Programs\Kumite"
          & "$folder\kumite-python.exe" installers/smoke.py $folder
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          Start-Process "$folder\uninstall.exe" -ArgumentList /S -Wait
          if (Test-Path "$folder\kumite.exe") { throw "The uninstaller left the app." }

      - name: Mount and try the macOS app
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/*.dmg -mountpoint "$RUNNER_TEMP/volume"
          app=$RUNNER_TEMP/volume/Kumite.app
          codesign --verify --deep --strict "$app"
          "$app/Contents/MacOS/kumite-python" installers/smoke.py "$app/Contents/MacOS"

      - uses: actions/upload-artifact@v4
        with:
          name: kumite-${{ runner.os }}
          path: dist/*
          compression-level: 0
          if-no-files-found: error
