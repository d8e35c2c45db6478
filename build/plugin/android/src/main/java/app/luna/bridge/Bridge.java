package app.luna.bridge;

import android.Manifest;
import android.app.Activity;
import android.app.NotificationManager;
import android.content.Context;
import android.content.Intent;
import android.content.SharedPreferences;
import android.net.ConnectivityManager;
import android.net.wifi.WifiManager;
import android.os.BatteryManager;
import android.os.Build;
import android.os.PowerManager;
import android.provider.Settings;
import android.util.Log;
import org.json.JSONException;

/** All that app/device/android.py calls. Each method takes the activity first, and may be called on any thread. */
public final class Bridge {
    private static WifiManager.MulticastLock multicast;

    private Bridge() {}

    static SharedPreferences kept(Context context) {
        return context.getSharedPreferences("luna", Context.MODE_PRIVATE);
    }

    public static void schedule(Activity host, String rings, String waiting) throws JSONException {
        Alarms.replace(host.getApplicationContext(), rings, waiting);
    }

    public static void announce(Activity host, String text) {
        host.getSystemService(NotificationManager.class).notify(Notices.MESSAGES, 0,
                Notices.builder(host, Notices.MESSAGES).setContentText(text).setAutoCancel(true).build());
    }

    public static boolean mayNotify(Activity host) {
        return host.getSystemService(NotificationManager.class).areNotificationsEnabled();
    }

    /** Android shows its own question only at first. After that, if the user insists, its settings open. */
    public static void askToNotify(Activity host, boolean insist) {
        if (Build.VERSION.SDK_INT >= 33 && !kept(host).getBoolean("asked", false)) {
            kept(host).edit().putBoolean("asked", true).apply();
            host.runOnUiThread(
                    () -> host.requestPermissions(new String[] {Manifest.permission.POST_NOTIFICATIONS}, 7311));
        } else if (insist) {
            Intent settings = new Intent(Settings.ACTION_APP_NOTIFICATION_SETTINGS);
            host.startActivity(settings.putExtra(Settings.EXTRA_APP_PACKAGE, host.getPackageName()));
        }
    }

    /** False if Android refused, as it does once the app is in the background. Empty text ends it. */
    public static boolean working(Activity host, String doing) {
        Intent busy = new Intent(host, Busy.class).putExtra(Busy.DOING, doing);
        try {
            if (doing.isEmpty()) {
                host.stopService(busy);
            } else {
                host.startService(busy);
            }
            return true;
        } catch (IllegalStateException refused) {
            return false;
        }
    }

    public static int battery(Activity host) {
        return host.getSystemService(BatteryManager.class).getIntProperty(BatteryManager.BATTERY_PROPERTY_CAPACITY);
    }

    public static boolean charging(Activity host) {
        return host.getSystemService(BatteryManager.class).isCharging();
    }

    public static boolean savingPower(Activity host) {
        return host.getSystemService(PowerManager.class).isPowerSaveMode();
    }

    public static boolean metered(Activity host) {
        ConnectivityManager networks = host.getSystemService(ConnectivityManager.class);
        return networks.getActiveNetwork() != null && networks.isActiveNetworkMetered();
    }

    /** Without it, Wi-Fi drops mDNS. Each true needs a false. */
    public static synchronized void multicast(Activity host, boolean on) {
        if (multicast == null) {
            multicast = host.getApplicationContext().getSystemService(WifiManager.class).createMulticastLock("luna");
        }
        if (on) {
            multicast.acquire();
        } else if (multicast.isHeld()) {
            multicast.release();
        }
    }

    public static void speak(Activity host, String text, String language) {
        Voice.speak(host.getApplicationContext(), text, language);
    }

    public static boolean speaking(Activity host) {
        return Voice.speaking();
    }

    public static void scan(Activity host) {
        Scan.result = null;
        host.startActivity(new Intent(host, Scan.class));
    }

    /** Null while the scanner is open, and empty if it was closed with nothing read. */
    public static String scanned(Activity host) {
        return Scan.result;
    }

    /** As the Home button does. Finishing the activity would take the screen from under a reply. */
    public static void leave(Activity host) {
        host.runOnUiThread(() -> host.moveTaskToBack(true));
    }

    /** A JSON list of what other apps have shared since the last call. */
    public static String shared(Activity host) {
        return Share.taken();
    }

    public static boolean shortOfMemory(Activity host) {
        return Memory.isShort(host.getApplicationContext());
    }

    /** Only from adb, which gives no referrer, or the shell's. */
    public static boolean selfTestWanted(Activity host) {
        boolean byShell = host.getReferrer() == null || "com.android.shell".equals(host.getReferrer().getHost());
        return byShell && host.getIntent().getBooleanExtra("self-test", false);
    }

    public static void report(Activity host, String text) {
        Log.i("LunaSelfTest", text);
    }

    public static String deviceName(Activity host) {
        String given = Settings.Global.getString(host.getContentResolver(), Settings.Global.DEVICE_NAME);
        return given == null ? Build.MODEL : given;
    }
}
