// cuda::std is the standard library, whose constexpr functions clang allows in device code.
#pragma once

namespace std {}
namespace cuda::std {
using namespace ::std;
}
