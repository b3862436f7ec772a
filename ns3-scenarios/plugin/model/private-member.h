// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_PRIVATE_MEMBER_H
#define NETSEL_PRIVATE_MEMBER_H

#include <functional>

namespace netsel::inside
{

/// C++ checks no access in the arguments of an explicit instantiation.
template <typename Key, auto member>
struct MemberOpener
{
    friend auto FindMember(Key)
    {
        return member;
    }
};

} // namespace netsel::inside

/// Within netsel::inside, make `Name(object, arguments...)` reach a private member of an ns-3
/// class. The last argument picks one of several overloads by its type.
#define NETSEL_OPEN_MEMBER(Name, Class, member, ...)                                               \
    struct Name##Key                                                                               \
    {                                                                                              \
        friend auto FindMember(Name##Key);                                                         \
    };                                                                                             \
    template struct MemberOpener<Name##Key,                                                        \
                                 __VA_OPT__(static_cast<__VA_ARGS__>)(&ns3::Class::member)>;       \
    decltype(auto) Name(ns3::Class& object, const auto&... arguments)                              \
    {                                                                                              \
        return std::invoke(FindMember(Name##Key{}), object, arguments...);                         \
    }

#endif
