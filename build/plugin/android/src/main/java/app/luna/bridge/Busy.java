package app.luna.bridge;

import android.app.Service;
import android.content.Intent;
import android.os.IBinder;
import android.os.PowerManager;

/** While it runs, Android neither freezes the app nor lets the processor sleep. The work itself is Python's. */
public final class Busy extends Service {
    static final String DOING = "doing";
    private static final long LONGEST = 3 * 60 * 60 * 1000L;
    private PowerManager.WakeLock awake;

    @Override
    public void onCreate() {
        awake = getSystemService(PowerManager.class).newWakeLock(PowerManager.PARTIAL_WAKE_LOCK, "luna:busy");
        awake.acquire(LONGEST);
    }

    @Override
    public int onStartCommand(Intent intent, int flags, int startId) {
        try {
            startForeground(2, Notices.builder(this, Notices.WORK).setContentTitle(intent.getStringExtra(DOING)).build());
        } catch (IllegalStateException refused) {
            stopSelf();
        }
        return START_NOT_STICKY;
    }

    /** Android 15 allows six hours a day, and ends an app that does not stop when told. */
    @Override
    public void onTimeout(int startId, int type) {
        stopSelf();
    }

    @Override
    public void onDestroy() {
        if (awake.isHeld()) {
            awake.release();
        }
    }

    @Override
    public IBinder onBind(Intent intent) {
        return null;
    }
}
