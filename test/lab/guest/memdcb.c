// SPDX-License-Identifier: GPL-2.0 OR Apache-2.0
/*
 * No virtual NIC answers DCB netlink. This module, for the lab's guests only, lends one netdev DCB
 * operations that remember what they are told. The kernel itself keeps the APP table.
 */
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <net/dcbnl.h>

#define NETDEV "eth1"

static bool refuse;
module_param(refuse, bool, 0644);
MODULE_PARM_DESC(refuse, "fail every change of PFC, ETS, buffers or DCBX, as firmware can");

#define REMEMBER(type, ...)                                              \
	static struct type held_##type = { __VA_ARGS__ };                \
	static int load_##type(struct net_device *dev, struct type *out) \
	{                                                                \
		*out = held_##type;                                      \
		return 0;                                                \
	}                                                                \
	static int store_##type(struct net_device *dev, struct type *in) \
	{                                                                \
		if (refuse)                                              \
			return -EINVAL;                                  \
		held_##type = *in;                                       \
		return 0;                                                \
	}

REMEMBER(ieee_pfc, .pfc_cap = 8, .delay = 7)
REMEMBER(ieee_ets, .ets_cap = 8, .prio_tc = { 1, 0, 2, 3, 4, 5, 6, 7 }, .tc_tsa = { [0 ... 7] = IEEE_8021QAZ_TSA_VENDOR })
REMEMBER(dcbnl_buffer, .buffer_size = { 262016 }, .total_size = 1048576)

static u8 mode = DCB_CAP_DCBX_VER_IEEE | DCB_CAP_DCBX_HOST;

static u8 load_mode(struct net_device *dev)
{
	return mode;
}

static u8 store_mode(struct net_device *dev, u8 next)
{
	if (!refuse)
		mode = next;
	return refuse;
}

static const struct dcbnl_rtnl_ops remembering = {
	.ieee_getpfc = load_ieee_pfc,         .ieee_setpfc = store_ieee_pfc,
	.ieee_getets = load_ieee_ets,         .ieee_setets = store_ieee_ets,
	.dcbnl_getbuffer = load_dcbnl_buffer, .dcbnl_setbuffer = store_dcbnl_buffer,
	.getdcbx = load_mode,                 .setdcbx = store_mode,
};

static int lend(const struct dcbnl_rtnl_ops *ops)
{
	struct net_device *dev;

	rtnl_lock();
	dev = __dev_get_by_name(&init_net, NETDEV);
	if (dev)
		dev->dcbnl_ops = ops;
	rtnl_unlock();
	return dev ? 0 : -ENODEV;
}

static int __init memdcb_init(void)
{
	return lend(&remembering);
}

static void __exit memdcb_exit(void)
{
	lend(NULL);
}

module_init(memdcb_init);
module_exit(memdcb_exit);
MODULE_LICENSE("GPL");
