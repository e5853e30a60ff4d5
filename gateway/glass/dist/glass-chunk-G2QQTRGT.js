// The licences of the libraries in this file are in licences.txt.
import{x as s}from"./glass-chunk-4BJSJPLG.js";var o=e=>e!==void 0&&!e.scope.includes("/"),n=(e,t)=>s(o(e)?"watches?page_size=1000":void 0,"watch remedy lever",t),a=e=>n(e).data?.watches.filter(({state:t})=>t==="red").length;export{o as a,n as b,a as c};
