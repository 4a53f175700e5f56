/* Tells a program which version of the library it is running on. */
#include "abut/core.h"

const char *abut_version(void) { return ABUT_VERSION; }
