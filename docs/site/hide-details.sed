# Doxygen leaves out the namespace `detail`. This takes its names out of the public declarations too.

# An owner has one public member from its base.
s| : public detail::Owner<[^>]*> \{| { public: /** False when default-constructed or moved from. Anything else on such an object throws. It can be moved, but not copied. */ explicit operator bool() const;|

s/typename detail::.*;/unspecified;/
s/typename detail::[^ ]*/unspecified/
s/detail::ElementOf<T>::value/unspecified/
s/^ *friend .*;//

# Doxygen takes a member called `module` for a C++20 module, unless its value is in braces.
s/ module = (.*);/ module{\1};/
