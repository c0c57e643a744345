# Doxygen leaves out the namespace `detail`. This takes its names out of the public declarations too.

# An owner has one public member from its base.
s| : public detail::Owner<[^>]*> \{| { public: /** False when default-constructed or moved from. Anything else on such an object throws. It can be moved, but not copied. */ explicit operator bool() const;|

s/typename detail::.*;/unspecified;/
s/detail::ElementOf<T>::value/unspecified/
s/, Element E = [^,>]*detail::[^,]*>::value//
