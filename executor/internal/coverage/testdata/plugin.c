static int constructed;

__attribute__((constructor)) void in_constructor(void) { constructed = 70; }

int in_plugin(int n) { return n > 5 ? n : n + constructed; }
