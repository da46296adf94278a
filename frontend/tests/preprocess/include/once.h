#pragma once
once __LINE__ __FILE__;
#include "guarded.h"
