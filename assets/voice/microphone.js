// Served in place of the worklet of Flet's recorder. That one sends sound at the microphone's own rate and
// channel count, whatever was asked for, and Python is never told which. This sends 16 kHz mono.
const RATE = 16000;
const CHUNK = 1024;

class Microphone extends AudioWorkletProcessor {
  chunk = new Int16Array(CHUNK);
  length = 0;
  sum = 0;
  filled = 0; // of the next sample, from 0 to 1

  process([channels]) {
    for (let at = 0; at < (channels[0]?.length ?? 0); at++) {
      const value = channels.reduce((sum, channel) => sum + channel[at], 0) / channels.length;
      // Each sample that is sent is the mean of the stretch of sound that it stands for.
      for (let left = RATE / sampleRate; left > 1e-9; ) {
        const share = Math.min(left, 1 - this.filled);
        this.sum += value * share;
        this.filled += share;
        left -= share;
        if (this.filled > 1 - 1e-9) this.push();
      }
    }
    return true;
  }

  push() {
    this.chunk[this.length++] = Math.max(-1, Math.min(1, this.sum)) * 32767;
    this.sum = this.filled = 0;
    if (this.length === CHUNK) {
      this.port.postMessage(this.chunk);
      this.length = 0;
    }
  }
}

registerProcessor("recorder.worklet", Microphone);
