name: luna_bridge
description: What Luna needs of Android that Flet does not offer. Python calls it through pyjnius.
version: 1.0.0
publish_to: none

environment:
  sdk: ">=3.0.0 <4.0.0"
  flutter: ">=3.0.0"

dependencies:
  flutter:
    sdk: flutter

flutter:
  plugin:
    platforms:
      android:
        # It has no Dart side. This has Flutter build the library, and merge its manifest.
        ffiPlugin: true
