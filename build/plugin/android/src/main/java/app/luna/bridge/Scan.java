package app.luna.bridge;

import android.app.Activity;
import android.content.Intent;
import android.os.Bundle;
import com.journeyapps.barcodescanner.ScanOptions;

/** Opens ZXing's scanner, which asks for the camera, and keeps its answer, which pyjnius cannot receive. */
public final class Scan extends Activity {
    static volatile String result = "";

    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        if (saved == null) {
            ScanOptions options = new ScanOptions()
                    .setDesiredBarcodeFormats(ScanOptions.QR_CODE)
                    .setPrompt("Point at the code on the desktop")
                    .setOrientationLocked(false)
                    .setBeepEnabled(false);
            startActivityForResult(options.createScanIntent(this), 1);
        }
    }

    @Override
    protected void onActivityResult(int request, int outcome, Intent data) {
        String read = outcome == RESULT_OK && data != null ? data.getStringExtra("SCAN_RESULT") : null;
        result = read == null ? "" : read;
        finish();
    }
}
