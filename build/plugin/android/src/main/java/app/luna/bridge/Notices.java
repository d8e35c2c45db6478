package app.luna.bridge;

import android.app.Notification;
import android.app.NotificationChannel;
import android.app.NotificationManager;
import android.app.PendingIntent;
import android.content.Context;
import android.content.Intent;
import android.media.AudioAttributes;
import android.provider.Settings;

/** The channels, by the names that Android's settings show, and what every notification shares. */
final class Notices {
    static final String REMINDERS = "Reminders";
    static final String ALARMS = "Alarms and timers";
    static final String MESSAGES = "Messages from Luna";
    static final String WORK = "Work in progress";

    private Notices() {}

    static Notification.Builder builder(Context context, String name) {
        boolean quiet = name.equals(WORK);
        NotificationChannel channel = new NotificationChannel(
                name, name, quiet ? NotificationManager.IMPORTANCE_LOW : NotificationManager.IMPORTANCE_HIGH);
        channel.enableVibration(!quiet);
        if (name.equals(ALARMS)) {
            AudioAttributes alarm = new AudioAttributes.Builder().setUsage(AudioAttributes.USAGE_ALARM).build();
            channel.setSound(Settings.System.DEFAULT_ALARM_ALERT_URI, alarm);
        }
        context.getSystemService(NotificationManager.class).createNotificationChannel(channel);
        return new Notification.Builder(context, name)
                .setSmallIcon(R.drawable.luna_moon)
                .setContentIntent(opener(context));
    }

    static PendingIntent opener(Context context) {
        Intent open = context.getPackageManager().getLaunchIntentForPackage(context.getPackageName());
        return PendingIntent.getActivity(context, 0, open, PendingIntent.FLAG_IMMUTABLE);
    }
}
