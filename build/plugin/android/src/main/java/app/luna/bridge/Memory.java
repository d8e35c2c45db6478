package app.luna.bridge;

import android.app.ActivityManager;
import android.content.ComponentCallbacks2;
import android.content.Context;
import android.content.res.Configuration;

/** Android's warnings that memory is short, kept until Python asks. */
final class Memory implements ComponentCallbacks2 {
    private static Memory listening;
    private volatile boolean warned;

    private Memory() {}

    /** Since Android 14 an app in front is not warned, so the system is also asked. */
    static synchronized boolean isShort(Context context) {
        if (listening == null) {
            listening = new Memory();
            context.registerComponentCallbacks(listening);
        }
        ActivityManager.MemoryInfo now = new ActivityManager.MemoryInfo();
        context.getSystemService(ActivityManager.class).getMemoryInfo(now);
        boolean was = listening.warned;
        listening.warned = false;
        return was || now.lowMemory;
    }

    @Override
    public void onTrimMemory(int level) {
        warned |= level >= TRIM_MEMORY_RUNNING_CRITICAL && level != TRIM_MEMORY_UI_HIDDEN;
    }

    @Override
    public void onLowMemory() {
        warned = true;
    }

    @Override
    public void onConfigurationChanged(Configuration changed) {}
}
