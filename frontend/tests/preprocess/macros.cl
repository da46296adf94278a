// RUN: compare-tokens -DGIVEN=4 -DFLAG -DSUM(a,b)=a+b -DGONE -UGONE
GIVEN FLAG SUM(1, 2) GONE;

#define SELF SELF + 1
#define PING PONG
#define PONG PING
SELF PING PONG;

#define ID(x) x
#define CALL(f) f(2)
#define OPEN ID(
ID ID(ID)(1) CALL(ID) CALL(CALL) ID((a, b)) ID() OPEN 3);
ID
(
  spread
);
#define f(a) a * g
#define g(a) f(a)
f(2)(9);

#define STR(...) #__VA_ARGS__
#define XSTR(...) STR(__VA_ARGS__)
#define EMPTY
STR(  a  +b /* c */ d ) STR("q\n" '\'' '"') STR() STR(a,b , c) XSTR(SELF) XSTR(a EMPTY+ID( b )c);
STR(one
    two) XSTR(-ID(-) ID(x)ID(y));

#define CAT(a, b) a ## b
#define CAT3(a, b, c) a ## b ## c
#define XCAT(a, b) CAT(a, b)
CAT(x, y) CAT(1, e) CAT(<, <=) CAT(, y) CAT(x, ) CAT(,) CAT(GI, VEN) CAT(GIVEN, 1) XCAT(GIVEN, 1);
CAT3(a, , c) CAT3(, , c) CAT3(a, , ) CAT3(1, ., 5f) CAT(a b, c d) CAT(I, D)(7);
#define HASHES # ## #
XSTR(a HASHES b);

#define LOG(format, ...) log(format, ## __VA_ARGS__)
#define NAMED(first, rest...) first: rest
#define OPT(a, ...) a __VA_OPT__(, (__VA_ARGS__)) end
#define GLUE(a, ...) a ## __VA_OPT__(x) z
LOG("a") LOG("a", 1, GIVEN) NAMED(1) NAMED(1, 2, 3) OPT(1) OPT(1, EMPTY) OPT(1, 2, 3) GLUE(a) GLUE(a, 1);
#define COUNT(...) PICK(__VA_ARGS__, 3, 2, 1, 0)
#define PICK(a, b, c, n, ...) n
COUNT(x) COUNT(x, y) COUNT(x, (y, w), z);

// Recursion by deferring a call, which a hide-set on each token would stop.
#define AGAIN() GROW
#define GROW(x) x AGAIN EMPTY () (x)
GROW(1); ID(GROW(1)); ID(ID(GROW(1)));

#define SPL\
ICED 1\
2 /\
* comment *\
/ +\
= "a\
b"
SPLICED; // a comment that goes on \
here
1e+GIVEN 0x1p-GIVEN .5 a$b;
#undef ID
#define ID 2
#pragma push_macro("ID")
#undef ID
ID
#pragma pop_macro("ID")
ID __COUNTER__ __COUNTER__;
CAT(in
#ifdef ID
, side
#endif
);
#define UNROLL(n) _Pragma(STR(unroll n))
UNROLL(4) for;
#pragma nounroll
