package app.luna.bridge;

import android.app.AlarmManager;
import android.app.Notification;
import android.app.NotificationManager;
import android.app.PendingIntent;
import android.content.BroadcastReceiver;
import android.content.Context;
import android.content.Intent;
import android.os.Build;
import android.service.notification.StatusBarNotification;
import android.util.Log;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/**
 * Rings reminders with no Python running. It keeps the coming rings, soonest first, as
 * {id, at (milliseconds), title, text, loud}, and one system alarm for the first of them.
 */
public final class Alarms extends BroadcastReceiver {
    private static final String RINGS = "rings";
    private static final int REMINDER = 1;

    /** The alarm itself, a reboot, an update or a change of the clock: the answer to each is the same. */
    @Override
    public void onReceive(Context context, Intent intent) {
        try {
            advance(context);
        } catch (JSONException error) {
            Log.w("Luna", "The list of rings could not be read.");
        }
    }

    /** Those in `waiting` have fallen due and are not yet dealt with. Any other notification is cleared. */
    static synchronized void replace(Context context, String rings, String waiting) throws JSONException {
        NotificationManager notifications = context.getSystemService(NotificationManager.class);
        JSONArray old = new JSONArray(Bridge.kept(context).getString(RINGS, "[]"));
        for (int at = 0; at < old.length(); at++) {  // Python may notice one a moment before the alarm comes
            JSONObject ring = old.getJSONObject(at);
            if (ring.getLong("at") <= System.currentTimeMillis() && waiting.contains(ring.getString("id"))) {
                show(context, ring);
            }
        }
        for (StatusBarNotification shown : notifications.getActiveNotifications()) {
            if (shown.getId() == REMINDER && shown.getTag() != null && !waiting.contains(shown.getTag())) {
                notifications.cancel(shown.getTag(), REMINDER);
            }
        }
        Bridge.kept(context).edit().putString(RINGS, rings).commit();
        advance(context);
    }

    private static synchronized void advance(Context context) throws JSONException {
        JSONArray rings = new JSONArray(Bridge.kept(context).getString(RINGS, "[]"));
        JSONArray coming = new JSONArray();
        for (int at = 0; at < rings.length(); at++) {
            JSONObject ring = rings.getJSONObject(at);
            if (ring.getLong("at") <= System.currentTimeMillis()) {
                show(context, ring);
            } else {
                coming.put(ring);
            }
        }
        Bridge.kept(context).edit().putString(RINGS, coming.toString()).commit();
        AlarmManager alarms = context.getSystemService(AlarmManager.class);
        PendingIntent wake =
                PendingIntent.getBroadcast(context, 0, new Intent(context, Alarms.class), PendingIntent.FLAG_IMMUTABLE);
        if (coming.length() == 0) {
            alarms.cancel(wake);
            return;
        }
        long next = coming.getJSONObject(0).getLong("at");
        if (Build.VERSION.SDK_INT < 31 || alarms.canScheduleExactAlarms()) {
            // Doze may put off any other kind by minutes.
            alarms.setAlarmClock(new AlarmManager.AlarmClockInfo(next, Notices.opener(context)), wake);
        } else {
            alarms.setAndAllowWhileIdle(AlarmManager.RTC_WAKEUP, next, wake);
        }
    }

    private static void show(Context context, JSONObject ring) throws JSONException {
        boolean loud = ring.getBoolean("loud");
        Notification notice = Notices.builder(context, loud ? Notices.ALARMS : Notices.REMINDERS)
                .setContentTitle(ring.getString("title"))
                .setContentText(ring.getString("text"))
                .setStyle(new Notification.BigTextStyle().bigText(ring.getString("text")))
                .setCategory(loud ? Notification.CATEGORY_ALARM : Notification.CATEGORY_REMINDER)
                .setWhen(ring.getLong("at"))
                .setShowWhen(true)
                .setAutoCancel(true)
                .build();
        if (loud) {
            notice.flags |= Notification.FLAG_INSISTENT;
        }
        context.getSystemService(NotificationManager.class).notify(ring.getString("id"), REMINDER, notice);
    }
}
