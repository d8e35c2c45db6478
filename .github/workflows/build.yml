name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  PYTHONUTF8: "1"
  FLET_CLI_NO_RICH_OUTPUT: "1"

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      LUNA_DEV_CACHE: ${{ github.workspace }}/../luna-dev
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes age espeak-ng liblapack3
      - if: runner.os == 'macOS'
        run: brew install age
      - run: python build/dev.py test --thorough
      - if: runner.os == 'Linux'
        run: python build/emulate.py android

  desktop:
    if: github.event_name != 'pull_request'
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux, os: ubuntu-24.04 }
          - { target: windows, os: windows-2025 }
          - { target: macos, os: macos-15 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install what Flutter and Vulkan need
        if: matrix.target == 'linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes clang lld llvm cmake ninja-build pkg-config libgtk-3-dev liblzma-dev \
            libsecret-1-dev libvulkan-dev glslc spirv-headers xvfb \
            libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
      - if: matrix.target == 'windows'
        uses: ilammy/msvc-dev-cmd@v1
      - name: Install Vulkan's SDK
        if: matrix.target == 'windows'
        run: |
          curl --fail --location --output vulkan.exe https://sdk.lunarg.com/sdk/download/latest/windows/vulkan_sdk.exe
          ./vulkan.exe --root 'C:\VulkanSDK' --accept-licenses --default-answer --confirm-command install
          printf '%s\n' 'VULKAN_SDK=C:\VulkanSDK' >> "$GITHUB_ENV"
          printf '%s\n' 'C:\VulkanSDK\Bin' >> "$GITHUB_PATH"
      - run: python build/package.py ${{ matrix.target }}
      - run: ${{ matrix.target == 'linux' && 'xvfb-run' || '' }} python build/try_package.py ${{ matrix.target }}
      - name: Pack it, keeping links and permissions
        run: |
          mkdir out
          case ${{ matrix.target }} in
            linux) tar -czf out/luna-linux-x86_64.tar.gz -C dist --transform 's/^linux/luna/' linux ;;
            macos) ditto -c -k --keepParent dist/macos/Luna.app out/luna-macos-arm64.zip ;;
            windows) (cd dist/windows && 7z a ../../out/luna-windows-x86_64.zip .) ;;
          esac
      - uses: actions/upload-artifact@v4
        with:
          name: package-${{ matrix.target }}
          path: out/*
          if-no-files-found: error

  # Flet's stock llama.cpp for Android uses only the oldest instructions. This is its recipe, with a
  # library for each generation of processor.
  llama-wheel:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          repository: flet-dev/mobile-forge
          ref: 0153ea67e4888b48d9ca754ff04e6c523d81413a
          persist-credentials: false
      - uses: astral-sh/setup-uv@v6
      - run: .ci/install_ndk.sh r27d
      - name: Build it
        env:
          GH_TOKEN: ${{ github.token }}
          UV_PYTHON: "3.12"
        run: |
          sudo apt-get update && sudo apt-get install --yes sqlite3 pkg-config
          recipe=recipes/llama-cpp-python/meta.yaml
          modules='-DGGML_BACKEND_DL=ON -DGGML_CPU_ALL_VARIANTS=ON -DCMAKE_INSTALL_BINDIR=llama_cpp/lib'
          sed -i "s|-DANDROID_STL=c++_shared|& $modules|" "$recipe"
          grep ALL_VARIANTS "$recipe"
          # shellcheck source=/dev/null
          source ./setup.sh 3.12 android
          forge android:arm64-v8a llama-cpp-python
          unzip -l dist/llama_cpp_python-*.whl | grep android_armv8.2_2
      - uses: actions/upload-artifact@v4
        with:
          name: llama-wheel
          path: dist/llama_cpp_python-*.whl
          if-no-files-found: error

  apk:
    needs: llama-wheel
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the version code is the number of commits
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - uses: actions/download-artifact@v4
        with:
          name: llama-wheel
          path: wheels
      - name: Build and sign it
        env:
          KEY_STORE_BASE64: ${{ secrets.ANDROID_KEY_STORE_BASE64 }}
          FLET_ANDROID_SIGNING_KEY_STORE: ${{ runner.temp }}/luna.jks
          FLET_ANDROID_SIGNING_KEY_STORE_PASSWORD: ${{ secrets.ANDROID_KEY_PASSWORD }}
          FLET_ANDROID_SIGNING_KEY_PASSWORD: ${{ secrets.ANDROID_KEY_PASSWORD }}
          FLET_ANDROID_SIGNING_KEY_ALIAS: luna
        run: |
          if [ -z "$KEY_STORE_BASE64" ]; then
            echo "::error::Set the signing secrets, as docs/platforms.md says. With another key, an update cannot keep the data."
            exit 1
          fi
          base64 --decode <<< "$KEY_STORE_BASE64" > "$FLET_ANDROID_SIGNING_KEY_STORE"
          python build/package.py apk --wheels wheels
          mkdir out
          cp dist/apk/*.apk out/luna-android.apk
      - name: Let the emulator use KVM
        run: sudo chmod a+rw /dev/kvm
      - uses: reactivecircus/android-emulator-runner@v2
        with:
          api-level: 35
          target: google_apis # which translates ARM code
          arch: x86_64
          ram-size: 4096M
          script: python build/try_package.py apk
      - uses: actions/upload-artifact@v4
        with:
          name: package-apk
          path: out/*
          if-no-files-found: error

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [test, desktop, apk]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: package-*
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum luna-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" luna-* SHA256SUMS --repo "$GITHUB_REPOSITORY" --generate-notes
