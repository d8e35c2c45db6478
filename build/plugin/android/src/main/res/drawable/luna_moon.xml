<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="24dp" android:height="24dp" android:viewportWidth="24" android:viewportHeight="24">
    <path android:fillColor="#FFFFFF" android:pathData="M11,3 A9,9 0 1,0 21,13 A7.2,7.2 0 0,1 11,3 Z" />
</vector>
