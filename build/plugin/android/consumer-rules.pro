# Only Python calls it, so a release build would otherwise drop it.
-keep class app.luna.bridge.** { *; }
