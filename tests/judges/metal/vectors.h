// Metal's vectors and matrices, for our metal_stdlib.
#pragma once

namespace metal {

template <class T, int N> struct vec;
template <class T, int C, int R> struct matrix;

template <class T> struct shape {
    static constexpr int count = 1;
    using number = T;
    template <class U> using of = U;
};
template <class T, int N> struct shape<vec<T, N>> {
    static constexpr int count = N;
    using number = T;
    template <class U> using of = vec<U, N>;
};
template <class T, int C, int R> struct shape<matrix<T, C, R>> : shape<T> {};

// Every swizzle is a static member, which may have its class's own type.
#define EACH4(F, s) F(s##x) F(s##y) F(s##z) F(s##w)
#define EACH3(F, s) EACH4(F, s##x) EACH4(F, s##y) EACH4(F, s##z) EACH4(F, s##w)
#define EACH2(F, s) EACH3(F, s##x) EACH3(F, s##y) EACH3(F, s##z) EACH3(F, s##w)
#define SWIZZLE(name) static vec<T, sizeof(#name) - 1> name;
#define SWIZZLES(s) EACH4(SWIZZLE, s) EACH3(SWIZZLE, s) EACH2(SWIZZLE, s)
#define ARITHMETIC(op) friend vec operator op(vec, vec) { return {}; } vec& operator op##=(vec);
#define COMPARISON(op) friend vec<bool, N> operator op(vec, vec) { return {}; }
#define SHIFT(op) template <class U> vec operator op(U) const; template <class U> vec& operator op##=(U);

template <class T, int N> struct vec {
    static T x, y, z, w;
    SWIZZLES(x) SWIZZLES(y) SWIZZLES(z) SWIZZLES(w)

    vec() = default;
    constexpr vec(T) {}
    template <class U> constexpr explicit vec(vec<U, N>) {}
    template <class A, class B, class... Rest> constexpr vec(A, B, Rest...) {
        static_assert(shape<A>::count + (shape<B>::count + ... + shape<Rest>::count) == N, "wrong number of parts");
    }
    T& operator[](size_t) const;
    vec operator-() const, operator~() const, &operator++(), operator++(int), &operator--(), operator--(int);
    vec<bool, N> operator!() const;
    ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/) ARITHMETIC(%) ARITHMETIC(&) ARITHMETIC(|) ARITHMETIC(^)
    COMPARISON(==) COMPARISON(!=) COMPARISON(<) COMPARISON(<=) COMPARISON(>) COMPARISON(>=) COMPARISON(&&) COMPARISON(||)
    SHIFT(<<) SHIFT(>>)
    vec& operator*=(matrix<T, N, N>);
};

template <class T, int C, int R> struct matrix {
    matrix() = default;
    template <class... Parts> constexpr explicit matrix(Parts...) {}
    vec<T, R>& operator[](size_t) const;
    matrix operator+(matrix) const, operator-(matrix) const, operator*(T) const, &operator*=(T), &operator*=(matrix);
    vec<T, R> operator*(vec<T, C>) const;
    template <int K> matrix<T, K, R> operator*(matrix<T, K, C>) const;
    friend vec<T, C> operator*(vec<T, R>, matrix) { return {}; }
};

#define VECTOR(T, N) using T##N = vec<T, N>; using packed_##T##N = vec<T, N>;
#define VECTORS(T) VECTOR(T, 2) VECTOR(T, 3) VECTOR(T, 4)
#define MATRICES(T, C) using T##C##x2 = matrix<T, C, 2>; using T##C##x3 = matrix<T, C, 3>; using T##C##x4 = matrix<T, C, 4>;
VECTORS(bool) VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint) VECTORS(long)
VECTORS(ulong) VECTORS(half) VECTORS(float)
MATRICES(half, 2) MATRICES(half, 3) MATRICES(half, 4) MATRICES(float, 2) MATRICES(float, 3) MATRICES(float, 4)

}
