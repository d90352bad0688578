__int128 add(__int128 a, __int128 b) {
  return a + b;
}
