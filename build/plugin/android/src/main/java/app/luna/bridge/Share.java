package app.luna.bridge;

import android.app.Activity;
import android.content.ContentResolver;
import android.content.Intent;
import android.content.pm.ProviderInfo;
import android.database.Cursor;
import android.net.Uri;
import android.os.Bundle;
import android.os.Parcelable;
import android.provider.OpenableColumns;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** Takes what another app shares, while its leave to read lasts, and then opens Luna. */
public final class Share extends Activity {
    // Both are past Luna's own limits, so that she can say what the limit is.
    private static final long MOST_BYTES = 60_000_000;
    private static final int MOST_FILES = 11;
    private static JSONArray waiting = new JSONArray();

    static synchronized String taken() {
        String all = waiting.toString();
        waiting = new JSONArray();
        return all;
    }

    private static synchronized void keep(JSONObject shared) {
        waiting.put(shared);
    }

    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        new Thread(() -> {
            try {
                if (saved == null) {
                    keep(read(getIntent()));
                }
            } catch (JSONException | RuntimeException malformed) {
                // Luna opens with nothing.
            }
            runOnUiThread(() -> {
                startActivity(getPackageManager().getLaunchIntentForPackage(getPackageName()));
                finish();
            });
        }).start();
    }

    private JSONObject read(Intent intent) throws JSONException {
        List<Parcelable> streams = new ArrayList<>();
        if (Intent.ACTION_SEND_MULTIPLE.equals(intent.getAction()) && intent.hasExtra(Intent.EXTRA_STREAM)) {
            streams.addAll(intent.<Parcelable>getParcelableArrayListExtra(Intent.EXTRA_STREAM));
        } else if (intent.hasExtra(Intent.EXTRA_STREAM)) {
            streams.add(intent.<Parcelable>getParcelableExtra(Intent.EXTRA_STREAM));
        }
        JSONArray files = new JSONArray();
        JSONArray unread = new JSONArray();
        for (Parcelable stream : streams.subList(0, Math.min(streams.size(), MOST_FILES))) {
            Uri uri = (Uri) stream;
            try {
                files.put(copied(uri).getPath());
            } catch (IOException | RuntimeException refused) {
                unread.put(String.valueOf(uri.getLastPathSegment()));
            }
        }
        CharSequence text = intent.getCharSequenceExtra(Intent.EXTRA_TEXT);
        return new JSONObject().put("text", text == null ? "" : text.toString()).put("files", files).put("unread", unread);
    }

    /** Only from another app's provider. A path, or a provider of Luna's, could name her own private files. */
    private File copied(Uri uri) throws IOException {
        ProviderInfo provider = getPackageManager().resolveContentProvider(uri.getHost(), 0);
        boolean own = provider != null && getPackageName().equals(provider.packageName);
        if (own || !ContentResolver.SCHEME_CONTENT.equals(uri.getScheme())) {
            throw new IOException("not another app's");
        }
        File folder = new File(getCacheDir(), "shared/" + UUID.randomUUID());
        folder.mkdirs();
        File copy = new File(folder, nameOf(uri).replace('/', '_'));
        try (InputStream in = getContentResolver().openInputStream(uri); OutputStream out = new FileOutputStream(copy)) {
            byte[] piece = new byte[1 << 16];
            int length;
            for (long done = 0; done < MOST_BYTES && (length = in.read(piece)) > 0; done += length) {
                out.write(piece, 0, length);
            }
        }
        return copy;
    }

    private String nameOf(Uri uri) {
        String[] wanted = {OpenableColumns.DISPLAY_NAME};
        try (Cursor found = getContentResolver().query(uri, wanted, null, null, null)) {
            String name = found != null && found.moveToFirst() ? found.getString(0) : null;
            return name == null ? "Shared file" : name;
        }
    }
}
