package app.luna.bridge;

import android.content.Context;
import android.speech.tts.TextToSpeech;
import java.util.Locale;

/** The system's voice. It takes a moment to start, so the first text waits for it. */
final class Voice {
    private static TextToSpeech engine;
    private static boolean ready;
    private static boolean failed;
    private static String waiting = "";
    private static String language = "";

    private Voice() {}

    /** In place of whatever it was saying. Empty text is silence. */
    static synchronized void speak(Context context, String text, String code) {
        waiting = text;
        language = code;
        if (ready) {
            say();
        } else if (failed) {
            waiting = "";
        } else if (engine == null && !text.isEmpty()) {
            engine = new TextToSpeech(context, Voice::started);
        }
    }

    static synchronized boolean speaking() {
        return !waiting.isEmpty() || (ready && engine.isSpeaking());
    }

    private static synchronized void started(int status) {
        ready = status == TextToSpeech.SUCCESS;
        failed = !ready;
        if (ready) {
            say();
        }
        waiting = "";
    }

    private static void say() {
        engine.stop();
        Locale usual = Locale.getDefault();
        engine.setLanguage(language.isEmpty() || language.equals(usual.getLanguage()) ? usual : Locale.forLanguageTag(language));
        int most = TextToSpeech.getMaxSpeechInputLength() - 1;
        for (String line : waiting.split("\n")) {
            for (int at = 0; at < line.length(); at += most) {
                engine.speak(line.substring(at, Math.min(at + most, line.length())), TextToSpeech.QUEUE_ADD, null, "luna");
            }
        }
        waiting = "";
    }
}
