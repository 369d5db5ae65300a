// Metal's vector types are in our metal_stdlib.
