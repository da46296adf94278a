#ifndef GUARDED
#define GUARDED
first;
#else
again;
#endif
